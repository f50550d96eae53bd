#pragma once

// What the sampled values of a column say about its type and spelling.

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/number_spelling.h"
#include "typing/column_format.h"
#include "typing/order_evidence.h"

namespace quern::detail {

/// How many values can be read with only one of the decimal marks.
struct MarkProofs {
  std::size_t point = 0;
  std::size_t comma = 0;
  /// Whether a file with no proof of its own has such a mark in a number with two readings.
  bool has_lone_point = false;
  bool has_lone_comma = false;
};

/// By `mark_index`.
using AllMarkProofs = std::array<MarkProofs, 2>;

/// What the sample has shown of one file, in all its columns.
struct FileEvidence {
  char delimiter;
  MarkProofs marks = {};
  /// The one in its first date that needs an order.
  char date_separator = 0;
};

class Evidence {
 public:
  Evidence(const ColumnFormat& format, const ReadOptions& options);

  /// `text` is a field less its quotes and spaces.
  void add(std::string_view text, bool was_formula, FileEvidence& file);

  /// Adds this column's to `proofs`, if it is one of numbers.
  void lend_marks(AllMarkProofs& proofs) const;

  /// `others` settle the decimal mark if the column itself does not.
  Spelling conclude(const AllMarkProofs& others) const;

  /// A value of another kind than most, if there is one.
  std::string odd_value() const;

 private:
  /// A Code is a whole number that would lose by being read as one, such as 0700. A Blank is a
  /// spreadsheet's error, such as #DIV/0!.
  enum Kind : std::uint8_t { Number, Date, Time, Bool, Word, Code, Blank };

  /// The dates of one kind of spelling.
  struct Dates {
    std::size_t existing = 0;
    Type type = Type::Null;
    std::size_t midnights = 0;
    bool has_offsets = false;
    std::int64_t least_offset = 0;
    std::int64_t greatest_offset = 0;
    /// By the files' delimiter and date separator. Files that differ in those prove nothing about
    /// one another.
    std::map<std::pair<char, char>, OrderEvidence> orders;

    void add(const SpeltMoment& moment, std::pair<char, char> style = {});
    DateOrder order(DateOrder (OrderEvidence::*of_style)() const, DateOrder without_any) const;
  };

  Kind classify(std::string_view text, bool was_formula, FileEvidence& file);
  bool add_number(std::string_view text, Type plain_type, FileEvidence& file);
  bool add_readings(std::string_view text, FileEvidence& file);
  void add_suffix(std::string_view text, const SpeltNumber& number);
  void add_digits(std::string_view text);

  Kind commonest() const;
  std::optional<std::size_t> followed_pattern() const;
  Type conclude_numbers(Spelling& spelling, const AllMarkProofs& others) const;
  Type conclude_moments(Spelling& spelling) const;
  bool holds_serial_days() const;
  Type conclude_times(Spelling& spelling) const;
  Type infer(Spelling& spelling, Type number_type) const;

  const ColumnFormat& format_;
  const ReadOptions& options_;
  std::optional<char> decimal_;
  bool wants_moments_;
  bool wants_times_;
  bool is_named_like_date_;
  bool is_settled_;

  std::size_t values_ = 0;
  std::array<std::size_t, Blank + 1> counts_{};
  std::array<std::string, Blank + 1> examples_;
  bool are_words_alike_ = true;
  std::vector<std::size_t> pattern_matches_;

  AllMarkProofs proofs_{};
  /// By `mark_index`, whether some value has decimals if the mark is a point, and if a comma.
  std::array<std::array<bool, 2>, 2> has_decimals_{};

  bool has_two_readings_ = false;
  std::size_t measures_ = 0;  // words such as 9.5x
  std::int64_t first_suffix_ = 0;
  bool has_second_suffix_ = false;
  bool has_hundreds_ = false;
  bool takes_suffix_;
  /// One that would be a number, if the column took suffixes.
  std::string suffixed_code_;

  Dates dates_;
  Dates digit_dates_;
  std::size_t months_ = 0;  // such as 202405
  std::size_t epochs_ = 0;
  bool are_epochs_midnight_ = true;
  struct Serials {
    std::size_t days = 0;
    std::size_t times = 0;  // with no day
    SerialDay latest{};
    bool has_fractions = false;
    bool has_proof = false;
    bool are_round = true;
  } serials_;
  std::size_t most_digits_ = 0;
  bool may_be_seconds_ = true;
  bool are_times_midnight_ = true;
};

}  // namespace quern::detail
