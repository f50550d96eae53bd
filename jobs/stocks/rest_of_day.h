#pragma once

#include <optional>

#include "quern/dataset.h"
#include "quern/error.h"

namespace quern::stocks::detail {

struct RestOfDay {
  Field column;
  /// Whether it holds timestamps whose own date means nothing.
  bool is_undated = false;
  /// Whether it only might tell the time. Rows then go by their dates, which must not repeat.
  bool is_doubtful = false;
};

/// What is known of the job and its input.
struct DayNeeds {
  std::string symbol;  ///< an expression
  bool holds_bars;
  bool needs_time_of_day;
};

/// The column that tells when, on its `date`, a row was: by a time of day or by a whole moment, in
/// any type. It goes by names and by the first rows. Rows that are daily keep their dates, unless
/// the job needs more. Collective.
std::optional<RestOfDay> find_rest_of_day(const Dataset& input, const Field& date,
                                          const DayNeeds& needs);

/// For a job that cannot go by `date` alone while `column` might hold the rest.
Error doubt_about(const std::string& column, const std::string& date, const std::string& cause);

/// The timestamp, or the date, that the file wrote for a column.
std::string as_written(const Field& column);

}  // namespace quern::stocks::detail
