#pragma once

#include <optional>

#include "quern/dataset.h"

namespace quern::stocks::detail {

struct RestOfDay {
  Field column;
  /// Whether it holds timestamps whose own date means nothing.
  bool is_undated;
};

/// The column that tells when, on its `date`, a row was: by a time of day or by a whole moment, in
/// any type. It goes by names and by the first rows. Of bars, which may be daily, a column that is
/// not named for the time counts only if a `symbol` has several on one date. Collective.
std::optional<RestOfDay> find_rest_of_day(const Dataset& input, const Field& date,
                                          const std::string& symbol, bool holds_bars);

/// The timestamp, or the date, that the file wrote for a column.
std::string as_written(const Field& column);

}  // namespace quern::stocks::detail
