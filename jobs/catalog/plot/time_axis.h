// Times on an x axis, as seconds since 1970.
#pragma once

#include <string>
#include <vector>

#include "quern/column.h"

namespace quern::catalog {

double seconds_at(const Column& times, std::size_t row);

/// Such as "Date" or "Time (UTC)".
std::string axis_name(Type type);

/// Commands that set the x range, and up to `most` labelled ticks at round times.
std::string date_axis(double first, double last, std::size_t most);

/// The same for an axis that counts `seconds` from 0, so that times with no trading take no room.
std::string counted_axis(Type type, const std::vector<double>& seconds, std::size_t most);

}  // namespace quern::catalog
