#pragma once

// One field to one value, in the spelling that its column was found to have.

#include <optional>
#include <string>
#include <string_view>

#include "kernels/number_spelling.h"
#include "kernels/parse_value.h"
#include "quern/column.h"
#include "typing/column_format.h"

namespace quern::detail {

/// Why a field is not a value of its column.
struct Misfit {
  std::string reason;  ///< such as "is not a number"
  std::string hint = {};
  /// The field has two readings. That is no fault of its row, and only an option can settle it.
  bool is_doubt = false;
  /// The type with which the column could hold it.
  std::optional<Type> wider = {};
  /// Whether that is all that the field shows, so that a better sample would come to the same.
  bool is_plain = false;
};

class ValueReader {
 public:
  ValueReader(const ColumnFormat& format, char delimiter, const ReadOptions& options)
      : format_(format),
        spelling_(format.spelling),
        mark_(spelling_.marks[mark_index(delimiter)]),
        options_(options) {}

  /// Sets a row of `out`, which has the column's type and is not text.
  std::optional<Misfit> read(std::string_view text, Column& out, std::size_t row) const;

  /// Of a field that is an instant, the seconds by which its clock is ahead of UTC.
  std::optional<std::int64_t> offset_in(std::string_view text) const;

 private:
  std::optional<Misfit> read_number(std::string_view text, Column& out, std::size_t row) const;
  std::optional<Misfit> store_float(std::optional<double> value, double& out) const;
  std::optional<Misfit> store_plain_float(std::string_view text, double value, double& out) const;
  std::optional<Misfit> store_integer(std::string_view text, const SpeltNumber& number,
                                      std::int64_t& out) const;
  std::optional<Misfit> read_time(std::string_view text, std::int64_t& out) const;
  std::optional<Misfit> parse_moment(std::string_view text, Moment& out) const;
  Misfit no_moment(std::string_view text) const;
  std::optional<Misfit> store_moment(Moment moment, std::int64_t& out) const;
  Misfit first_value(std::string_view text) const;

  const ColumnFormat& format_;
  const Spelling& spelling_;
  DecimalMark mark_;
  const ReadOptions& options_;
};

/// As quern writes it. INF is a ticker.
inline bool is_infinity(std::string_view text) { return text == "inf" || text == "-inf"; }

/// What a spreadsheet writes where a formula failed, such as #DIV/0! or #WERT!.
inline bool is_error_cell(std::string_view text) {
  return text.size() > 3 && text[0] == '#' && (text.back() == '!' || text.back() == '?');
}

/// Such as "--" or "?".
inline bool is_placeholder(std::string_view text) {
  return text.find_first_not_of("-.?*") == std::string_view::npos;
}

/// Whether `text` is a number, date, time or boolean in some spelling, or has a date's shape.
bool looks_like_value(std::string_view text);

}  // namespace quern::detail
