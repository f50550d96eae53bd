#pragma once

// The plain description of a column. The options and the sample make it, and the reader follows it.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/time/date_spelling.h"
#include "kernels/time/time_pattern.h"
#include "quern/read.h"

namespace quern::detail {

enum class DecimalMark : std::uint8_t {
  Point,
  Comma,
  LikelyPoint,  ///< 1.234 has decimals, but 1,234 is in doubt
  Unknown,      ///< both are in doubt
};

/// What a plain number means, in a column of dates or times.
enum class Digits : std::uint8_t {
  Nothing,
  Date,
  Epoch,
  Serial,
  Clock,
  ClockWithMillis,
  DoubtfulClock
};

/// What the sample shows of a column. Rank 0 finds it, and sends it to the others as it is.
struct Spelling {
  Type type = Type::Null;
  /// Of a text column: the type of some of its sampled values, if that is another.
  Type likely_type = Type::Null;
  /// Whether most values have that type, and whether some of those would lose by being read so.
  bool is_meant = false;
  bool keeps_spelling = false;
  /// By `mark_index`.
  std::array<DecimalMark, 2> marks = {DecimalMark::LikelyPoint, DecimalMark::Unknown};
  DateOrder order = DateOrder::Unknown;
  Digits digits = Digits::Nothing;
  /// Whether 3M is a number.
  bool takes_suffix = false;
  /// Whether a value with an offset is read as its clock shows it.
  bool is_local = false;
  /// Whether its dates are written as midnights with an offset.
  bool has_midnights = false;
  /// Whether more of the input could show another spelling, though no value is refused.
  bool is_tentative = false;
  /// Which of the column's patterns its values follow.
  std::optional<std::size_t> pattern = {};

  bool operator==(const Spelling&) const = default;
};

/// Files with semicolons come from where decimals have commas, so others prove nothing about them.
inline std::size_t mark_index(char delimiter) { return delimiter == ';' ? 1 : 0; }

struct ColumnFormat {
  enum class Meaning : std::uint8_t { Any, Moment, TimeOfDay };

  std::string name;
  /// Where it is in a file: at `position`, else under the name `source`, else, in a file that
  /// names no columns, at `place`.
  std::string source = {};
  std::optional<std::size_t> position = {};
  std::optional<std::size_t> place = {};

  /// If it has none, a value that needs a wider type makes the column widen.
  std::optional<StoredType> declared = {};
  Meaning meaning = Meaning::Any;

  /// Overrules that of the options.
  std::optional<char> decimal = {};

  std::vector<TimePattern> patterns = {};
  /// Whether values may be spelt in no way but the first pattern's.
  bool has_own_pattern = false;

  Spelling spelling = {};
  /// A sampled value that keeps the column from having its likely type.
  std::string odd_value = {};

  Type type() const { return spelling.type; }
};

/// `options` less what they say of those `keys` of folders that are not among the files' `names`.
ReadOptions without_keys(ReadOptions options, const std::vector<std::string>& keys,
                         const std::vector<std::string>& names);

/// The columns to read of files whose own are `names`, as far as `options` describe them.
std::vector<ColumnFormat> declare_columns(const std::vector<std::string>& names,
                                          const ReadOptions& options);

/// The way back: a schema that reads the same, even after some of its columns are renamed or
/// dropped.
std::vector<ColumnSpec> specs_of(const std::vector<ColumnFormat>& columns,
                                 const ReadOptions& options);

/// One of the usual words for null, or of those that `options` add.
bool is_null_word(std::string_view text, const ReadOptions& options);

}  // namespace quern::detail
