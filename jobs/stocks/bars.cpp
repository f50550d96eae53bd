#include "quern/stocks/bars.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "quern/clock.h"
#include "quern/error.h"
#include "stocks/periods.h"

namespace quern::stocks {
namespace {

bool holds_bars(const Prices& prices) {
  const auto has = [&](Role role) { return prices.has(role); };
  return !prices.options().roles.contains(Role::Price) &&
         (has(Role::Price) ? std::ranges::all_of(std::array{Role::Open, Role::High, Role::Low}, has)
                           : has(Role::Open));
}

void check_times(const Prices& prices, const BarOptions& options) {
  const bool is_below_a_day = parse_period(options.every)->is_below_a_day();
  const std::optional<Hours> hours = parse_hours(options.hours);
  if (!is_below_a_day || (hours && hours->open + hours->length > detail::day_nanos)) {
    prices.expect_dates();
  }
  if (prices.time_type() == Type::Date && (is_below_a_day || !options.hours.empty())) {
    throw Error("the prices are daily, so they have no hours or minutes",
                options.hours.empty()
                    ? "m is minutes, and mo is months; times in seconds need " +
                          setting("role", "time=from_epoch(COLUMN)", Setting::Form::SingleQuoted)
                    : "leave " + setting("hours") + " out");
  }
}

std::string start_of_bar(const Prices& prices, const BarOptions& options) {
  const std::string every = quote_text(options.every);
  const std::string& hours = prices.calendar().empty() || prices.time_type() == Type::Null
                                 ? options.hours
                                 : prices.hours();
  if (hours.empty() && !parse_period(options.every)->is_below_a_day()) {
    return fmt::format("bucket({}, {})", prices.day(), every);
  }
  return fmt::format("bucket({}, {}, {}{})", prices.moment(), every, prices.zone(),
                     hours.empty() ? "" : ", " + quote_text(hours));
}

}  // namespace

void check(const BarOptions& options) {
  detail::check_every(options.every, "bar");
  detail::check_hours(options.hours);
}

Dataset bars(const Prices& prices, const BarOptions& options) {
  check(options);
  check_times(prices, options);
  const bool is_of_bars = holds_bars(prices);
  const bool is_adjusted = is_of_bars && prices.has(Role::AdjClose);
  std::string more = start_of_bar(prices, options) + " as start";
  more += is_adjusted ? ", " + prices.expression(Role::AdjClose) + " as adj_close" : "";
  Dataset rows =
      is_of_bars ? prices.rows({Role::Open, Role::High, Role::Low, Role::Close, Role::Volume}, more)
                 : prices.rows({Role::Price, Role::Volume}, more);
  if (!options.hours.empty()) {
    rows = rows.require("start is not null", "outside " + options.hours);
  }
  const std::string columns =
      is_of_bars ? "first(open, time) as open, max(high) as high, min(low) as low, "
                   "last(close, time) as close, sum(volume) as volume"
                 : "first(price, time) as open, max(price) as high, min(price) as low, "
                   "last(price, time) as close, sum(volume) as volume, "
                   "weighted_mean(price, volume) as vwap";
  return prices.aggregate(rows, "start",
                          columns + (is_adjusted ? ", last(adj_close, time) as adj_close" : ""));
}

}  // namespace quern::stocks
