#include "quern/stocks/moving.h"

#include <fmt/format.h>

#include "quern/clock.h"
#include "quern/error.h"

namespace quern::stocks {
namespace {

// A count of rows is a period's count without its unit.
bool counts_rows(const std::string& window) {
  return window.find_first_not_of("0123456789") == std::string::npos && parse_period(window + "ns");
}

}  // namespace

void check(const MovingOptions& options) {
  if (!counts_rows(options.window) && !parse_period(options.window)) {
    throw Error::usage(
        options.window.empty() ? "a window is needed"
                               : in_quotes(options.window) + " is not a window",
        "give " + setting("window") +
            " a number of rows, such as 20, or a span, such as 90s, 5m, 30d, 4w, 3mo or 1y");
  }
}

Dataset moving(const Prices& prices, const MovingOptions& options) {
  check(options);
  const std::optional<Period> span = parse_period(options.window);
  if (span && span->is_below_a_day() && prices.time_type() == Type::Date) {
    throw Error("the prices are daily, so a window needs at least a day",
                "m is minutes, and mo is months");
  }
  if (span && span->months != 0) {
    prices.expect_dates();
  }
  return prices.closes(
      fmt::format("moving_mean(close, {0}) as mean, moving_std(close, {0}) as std, "
                  "moving_min(close, {0}) as min, moving_max(close, {0}) as max",
                  span ? quote_text(options.window) : options.window));
}

}  // namespace quern::stocks
