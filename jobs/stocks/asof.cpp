#include "quern/stocks/asof.h"

#include <fmt/format.h>

#include "quern/clock.h"
#include "quern/error.h"
#include "stocks/guards.h"
#include "stocks/periods.h"

namespace quern::stocks {

void detail::check_clocks(const Prices& trades, const Prices& quotes) {
  const Type ours = trades.time_type();
  const Type theirs = quotes.time_type();
  const auto differ_in = [=](Type type) { return (ours == type) != (theirs == type); };
  if (ours != Type::Null && theirs != Type::Null &&
      (differ_in(Type::Time) || differ_in(Type::Instant))) {
    const bool lacks_day = differ_in(Type::Time);
    const bool is_ours = lacks_day ? ours == Type::Time : theirs == Type::Instant;
    const std::string time = printable((is_ours ? trades : quotes).expression(Role::Time));
    throw Error(fmt::format("the trades' times are of type {}, and the quotes' of type {}",
                            type_name(ours), type_name(theirs)),
                fmt::format("say {}, as in --{}role \"time={}\"",
                            lacks_day ? "which day" : "which zone", is_ours ? "" : "right-",
                            lacks_day ? "date '2024-05-06' + " + time
                                      : "to_zone(cast(" + time + " as timestamp), 'UTC')"));
  }
}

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
