#include "quern/stocks/risk.h"

#include <fmt/format.h>

#include <cmath>

#include "quern/error.h"
#include "stocks/periods.h"

namespace quern::stocks {
namespace {

std::string symbol_of(const Batch& row) {
  return row[0].is_null(0) ? "null" : in_quotes(row[0].text(0));
}

// Days follow each other by more than 12 hours, mostly by no more than a long weekend, and
// sometimes by one night.
Dataset expecting_days(const Dataset& measures) {
  return measures.expect(
      "least_step > 12 * 3600 and gaps <= 0.5 and (returns < 3 or least_step < 36 * 3600)",
      "symbol, least_step <= 12 * 3600", [](const Batch& row) {
        return Error(fmt::format("the rows of {} are not daily: {}", symbol_of(row),
                                 row[1].ints()[0] != 0 ? "some are within 12 hours of each other"
                                                       : "they lie too far apart"),
                     "say how many make a year with " + setting("periods") +
                         ": 12 for months, 52 for weeks, or 252 "
                         "to count them as trading days all the same");
      });
}

Dataset expecting_no_recovery(const Dataset& measures, const Prices& prices) {
  const Role close = prices.close_role();
  const std::string remedy =
      prices.options().roles.contains(close)
          ? setting("where", printable(prices.expression(close)) + " > 0",
                    Setting::Form::SingleQuoted)
          : setting("where", fmt::format("{} > 0", role_name(close)), Setting::Form::DoubleQuoted);
  return measures.expect("lowest <> 0 or last_price_at <= lowest_at",
                         "symbol, cast(lowest_at as text)", [remedy](const Batch& row) {
                           return Error(
                               fmt::format("{} closes at 0 on {}, and has a price again later",
                                           symbol_of(row), row[1].text(0)),
                               "if 0 stands for no price, add " + remedy);
                         });
}

bool holds_returns(const Prices& prices) {
  if (prices.options().roles.contains(Role::Return) || !prices.has(Role::Return)) {
    return prices.has(Role::Return);
  }
  try {
    prices.expression(prices.close_role());
    return false;
  } catch (const Error&) {
    return true;
  }
}

// With `r`, `worth`, `fall` and `columns`. Of returns, the `close` is their worth, which starts
// at 1.
Dataset paths_of(const Prices& prices, const std::string& columns) {
  if (!holds_returns(prices)) {
    return prices.closes(
        "pct_change(close) as r, cumprod(1 + pct_change(close)) as worth, close / cummax(close) - "
        "1 as fall" +
        columns);
  }
  const std::string time = prices.time_name();
  const std::string complaint =
      spelled("the return {} is a loss of more than all; if it is in percent, add " +
                  setting("role", "return=COLUMN / 100", Setting::Form::DoubleQuoted),
              prices.context().settings().speller);
  const std::string r = prices.is_in_percent(Role::Return) ? "return / 100" : "return";
  const Dataset rows =
      prices.rows({Role::Return})
          .where(fmt::format("assert({0} >= -1, {1}, {0})", r, quote_text(complaint)));
  return prices.follow(
      prices.once(rows).select(fmt::format("symbol, time as {}, {} as r", time, r)), "symbol", time,
      "cumprod(1 + r) as close, cumprod(1 + r) as worth, "
      "cumprod(1 + r) / greatest(cummax(cumprod(1 + r)), 1) - 1 as fall" +
          columns);
}

}  // namespace

void check(const RiskOptions& options) {
  if (options.periods && (!std::isfinite(*options.periods) || *options.periods <= 0)) {
    throw Error::usage("a year must have more than 0 periods").at(Setting{"periods"});
  }
  detail::check_risk_free(options.risk_free);
}

Dataset risk(const Prices& prices, const RiskOptions& options) {
  check(options);
  const double periods = options.periods.value_or(detail::trading_days);
  const double free_return = detail::per_period(options.risk_free, periods);
  const Type type = prices.time_type();
  const std::string time = prices.time_name();
  const std::string seconds = type == Type::Time ? "time" : "cast(" + time + " as timestamp)";
  // Rows of one time are there only if they are trades, or were to be kept.
  const std::string step =
      prices.options().duplicates == Duplicates::Keep ? "nullif(step, 0)" : "step";
  const Dataset measures =
      paths_of(prices, options.periods ? "" : ", diff(" + seconds + ") as step")
          .group_by("symbol")
          .aggregate(fmt::format(
              "count(r) as returns, "
              "case when min(close) >= 0 then pow(last(worth), {0:#} / count(r)) - 1 end as "
              "growth, "
              "std(r) * sqrt({0:#}) as volatility, "
              "(mean(r) - ({1:#})) / std(r) * sqrt({0:#}) as sharpe, "
              "case when min(close) >= 0 then min(fall) end as max_drawdown, "
              "min(close) as lowest, arg_min({2}, close) as lowest_at, "
              "last(case when close <> 0 then {2} end) as last_price_at{3}",
              periods, free_return, time,
              options.periods
                  ? ""
                  : ", min(" + step + ") as least_step, mean(" + step + " > 5.5 * 86400) as gaps"));
  const Dataset checked = options.periods ? measures : expecting_days(measures);
  return (holds_returns(prices) ? checked : expecting_no_recovery(checked, prices))
      .select("symbol, returns, growth, volatility, sharpe, max_drawdown");
}

}  // namespace quern::stocks
