#pragma once

// One field to one value, in the spelling that its column was found to have.

#include <optional>
#include <string>
#include <string_view>

#include "csv/column_format.h"
#include "kernels/number_spelling.h"
#include "kernels/parse_value.h"
#include "quern/column.h"

namespace quern::detail {

/// Why a field is not a value of its column.
struct Misfit {
  std::string reason;  ///< such as "is not a number"
  std::string hint = {};
  /// The field has two readings. That is no fault of its row, and only an option can settle it.
  bool is_doubt = false;
  /// The type with which the column could hold it.
  std::optional<Type> wider = {};
};

class ValueReader {
 public:
  ValueReader(const ColumnFormat& format, const Dialect& dialect, const ReadOptions& options)
      : format_(format),
        spelling_(format.spelling),
        mark_(spelling_.marks[mark_index(dialect)]),
        options_(options) {}

  /// Sets a row of `out`, which has the column's type and is not text.
  std::optional<Misfit> read(std::string_view text, Column& out, std::size_t row) const;

 private:
  std::optional<Misfit> read_number(std::string_view text, Column& out, std::size_t row) const;
  std::optional<Misfit> store_float(std::optional<double> value, double& out) const;
  std::optional<Misfit> store_plain_float(std::string_view text, double value, double& out) const;
  std::optional<Misfit> store_integer(std::string_view text, const SpeltNumber& number,
                                      std::int64_t& out) const;
  std::optional<Misfit> read_time(std::string_view text, std::int64_t& out) const;
  std::optional<Misfit> read_moment(std::string_view text, std::int64_t& out) const;
  std::optional<Misfit> store_moment(const Moment& moment, std::int64_t& out) const;
  Misfit first_value(std::string_view text) const;

  const ColumnFormat& format_;
  const Spelling& spelling_;
  DecimalMark mark_;
  const ReadOptions& options_;
};

/// As quern writes it. INF is a ticker.
inline bool is_infinity(std::string_view text) { return text == "inf" || text == "-inf"; }

/// Whether `text` is a number, date, time or boolean in some spelling, or has a date's shape.
bool looks_like_value(std::string_view text);

}  // namespace quern::detail
