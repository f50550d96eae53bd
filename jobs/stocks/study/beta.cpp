#include "quern/stocks/beta.h"

#include <fmt/format.h>

#include "stocks/mixing.h"
#include "stocks/periods.h"
#include "stocks/study/market_days.h"

namespace quern::stocks {
namespace {

Dataset closes_of_market(const Prices& prices, const Dataset& closes, const std::string& symbol) {
  const Dataset own = symbol.empty() ? closes : closes.where("symbol = " + quote_text(symbol));
  return detail::present_closes(prices, own).watch("symbol", "*", [symbol](const Batch& symbols) {
    if (symbols.rows() == 0) {
      throw Error("the market " + (symbol.empty() ? "" : in_quotes(symbol) + " ") + "has no close",
                  "letter case counts, and the filters act on it too; if it is in another file, "
                  "name that with " +
                      setting("market_input"));
    }
    if (symbols.rows() > 1) {
      throw Error(fmt::format("the market's input has several symbols, such as {} and {}",
                              detail::shown_text(symbols[0], 0), detail::shown_text(symbols[0], 1)),
                  "choose one with " + setting("market"));
    }
  });
}

// Of the returns y of a symbol and x of the market.
std::string moments(const std::string& y, const std::string& x, std::uint64_t window) {
  return fmt::format(
      "{2}mean({0}{3}) as mean_y, {2}mean({1}{3}) as mean_x, {2}var({0}{3}) as var_y, "
      "{2}var({1}{3}) as var_x, {2}cov({0}, {1}{3}) as cov",
      y, x, window == 0 ? "" : "moving_", window == 0 ? "" : fmt::format(", '{}d'", window));
}

Dataset regressions(const Prices& prices, const detail::Daily& daily, const Dataset& market_returns,
                    const BetaOptions& options) {
  const detail::Daily others{
      options.market.empty()
          ? daily.closes
          : daily.closes.where("symbol is distinct from " + quote_text(options.market)),
      daily.days.join(market_returns.group_by("date").aggregate("min(market) as market"), "date",
                      {JoinKind::Left})};
  const std::string y =
      fmt::format("(case when market is not null then {} end)", detail::daily_return);
  const std::string x =
      fmt::format("(case when {} is not null then market end)", detail::daily_return);
  const Dataset sums =
      options.window == 0
          ? detail::along_market_days(prices, others, y + " as y, " + x + " as x")
                .group_by("symbol")
                .aggregate("count(y) as n, " + moments("y", "x", 0))
          : detail::along_market_days(
                prices, others,
                fmt::format("{0} as y, moving_sum({0} is not null, '{1}d') as n, {2}", y,
                            options.window, moments(y, x, options.window)))
                .where("y is not null");
  const std::string keys = options.window == 0 ? "symbol, n" : "symbol, date, n";
  return sums
      .select(fmt::format("*, case when n >= {} then cov / var_x end as beta",
                          options.min_overlap.value_or((4 * options.window + 4) / 5)))
      .select(fmt::format(
          "{0}, mean_y - ({1:#}) - beta * (mean_x - ({1:#})) as alpha, beta, "
          "sqrt(if(var_y < beta * cov, 0, var_y - beta * cov) / var_x / (n - 2)) as beta_error, "
          "if(beta * cov > var_y, 1, beta * cov / var_y) as r2",
          keys, detail::per_period(options.risk_free, detail::trading_days)));
}

Dataset returns_of_market(const Prices& prices, const Dataset& closes, const Dataset& days,
                          const BetaOptions& options) {
  return detail::along_market_days(prices, {closes_of_market(prices, closes, options.market), days},
                                   std::string(detail::daily_return) + " as market");
}

}  // namespace

void check(const BetaOptions& options) {
  constexpr std::uint64_t longest = 100'000;
  detail::check_risk_free(options.risk_free);
  if (options.window == 1 || options.window > longest) {
    throw Error::usage("a window has from 2 to 100,000 days").at(Setting{"window"});
  }
  if (options.window != 0 && options.min_overlap > options.window) {
    throw Error::usage(setting("min_overlap") + " is more than " + setting("window"));
  }
}

Dataset beta(const Prices& prices, const BetaOptions& options) {
  check(options);
  if (options.market.empty()) {
    throw Error::usage("the market is needed", "name its symbol with " + setting("market"));
  }
  const detail::Daily daily = detail::daily_closes(prices);
  return regressions(prices, daily, returns_of_market(prices, daily.closes, daily.days, options),
                     options);
}

Dataset beta(const Prices& prices, const Prices& market, const BetaOptions& options) {
  check(options);
  const detail::Daily daily = detail::daily_closes(prices);
  return regressions(
      prices, daily,
      returns_of_market(market, detail::daily_closes(market).closes, daily.days, options), options);
}

}  // namespace quern::stocks
