#pragma once

// Options that several jobs have. The checks throw a usage Error.

#include <string>
#include <string_view>

#include "quern/clock.h"

namespace quern::stocks::detail {

constexpr std::int64_t day_nanos = 86'400'000'000'000;
constexpr double trading_days = 252;

/// The length of a `what`, such as "bar": less than a day, or whole days.
Period check_every(const std::string& every, std::string_view what);

/// A period of whole days or months.
Period check_days(const std::string& every);

/// The value of `option`, a span from 0 with no months. It may be empty.
void check_span(const std::string& span, const std::string& option);

/// They may be empty.
void check_hours(const std::string& hours);

void check_risk_free(double yearly_rate);

/// The return that compounds to a yearly rate in so many periods.
double per_period(double yearly_rate, double periods);

}  // namespace quern::stocks::detail
