#include "quern/stocks/asof.h"

#include <fmt/format.h>

#include "stocks/guards.h"
#include "stocks/periods.h"

namespace quern::stocks {

void check(const AsofOptions& options) {
  detail::check_span(options.tolerance, "tolerance");
  detail::check_span(options.lag, "lag");
}

Dataset asof(const Prices& trades, const Prices& quotes, AsofOptions options, bool is_same_day) {
  check(options);
  options.prefix = "quote_";
  detail::check_clocks(trades, quotes);
  const auto pair = [&](Role role) {
    return fmt::format("{} = {}", trades.expression(role), quotes.expression(role));
  };
  Dataset left = trades.input();
  if (const std::string symbol = trades.expression(Role::Symbol);
      symbol.find("file_") != std::string::npos && !find_field(left.schema(), "symbol")) {
    left = left.select(symbol + " as symbol, *");
  }
  std::string keys = pair(Role::Symbol);
  if (is_same_day && trades.time_type() != Type::Time) {
    // A key that is a plain column of the quotes would be left out.
    keys += fmt::format(", {} = {} + 0", trades.date(), quotes.date(trades.hours()));
  }
  return left.asof_join(quotes.input(), keys, pair(Role::Time), options);
}

}  // namespace quern::stocks
