#include "quern/stocks/spreads.h"

#include <fmt/format.h>

#include "stocks/guards.h"
#include "stocks/periods.h"
#include "stocks/study/quotes.h"

namespace quern::stocks {

void check(const SpreadOptions& options) {
  detail::check_span(options.tolerance, "tolerance");
  detail::check_span(options.lag, "lag");
  detail::check_span(options.horizon, "horizon");
}

Dataset spreads(const Prices& trades, const Prices& quotes, const SpreadOptions& options) {
  check(options);
  detail::check_clocks(trades, quotes);
  if (trades.time_type() == Type::Date) {
    throw Error("the trades have no time of day, so no quote of their day is before them");
  }
  AsofOptions meeting{
      .tolerance = options.tolerance, .strict = true, .prefix = "quote_", .lag = options.lag};
  Dataset usable = detail::usable_quotes(quotes, trades.hours(), options.exchange);
  usable = options.horizon.empty() ? usable : usable.keep();
  std::string more = detail::date_or_any(trades, trades.hours()) + " as date";
  const std::string& hours = trades.options().hours;
  if (!hours.empty()) {
    more +=
        fmt::format(", bucket({}, 'session', null, {}) as open", trades.clock(), quote_text(hours));
  }
  Dataset rows = trades.rows({Role::Price, Role::Volume}, more);
  rows = hours.empty() ? rows : rows.require("open is not null", "outside " + hours);
  rows = trades.once(rows).asof_join(usable, "symbol, date", "time", meeting);
  std::vector<std::string> measures = {"quoted", "effective"};
  std::string formulas =
      "(ask - bid) / middle as quoted, if(is_at_middle, 0, 2 * sign * (price - middle) / middle) "
      "as effective";
  if (const std::optional<Period> horizon = parse_period(options.horizon, 0)) {
    meeting.counts_unmatched = false;
    const std::string time = trades.time_type() == Type::Time ? "date + time" : "time";
    rows = rows.asof_join(
        usable.select("symbol, date, " + time + " as since, (bid + ask) / 2 as later"),
        "symbol, date", fmt::format("{} + interval {} nanosecond = since", time, horizon->nanos),
        meeting);
    measures.insert(measures.end(), {"realized", "impact"});
    formulas +=
        ", 2 * sign * (price - later) / middle as realized, 2 * sign * (later - middle) / middle "
        "as impact";
  }
  // Decimals that are equal differ by less than this as floats.
  rows = rows.select(
                 "*, (bid + ask) / 2 as middle, abs(2 * price - (bid + ask)) <= 2e-15 * abs(price) "
                 "as is_at_middle")
             .over("symbol, date", "time")
             .select(
                 "*, cast(sign(if(is_at_middle, fill_forward(nullif(diff(price), 0)), price - "
                 "middle)) as int64) as sign")
             .select("*, " + formulas);
  std::string columns;
  for (const std::string& measure : measures) {
    columns += options.rows ? ", " + measure
                            : fmt::format(", weighted_mean({0}, price * volume) as {0}", measure);
  }
  if (options.rows) {
    return rows.select("symbol, time, price, volume as size, bid, ask, sign" + columns);
  }
  return rows
      .group_by(trades.time_type() == Type::Time ? "symbol, cast(null as date) as date"
                                                 : "symbol, date")
      .aggregate(
          "count(middle) as trades, count(nullif(sign, -1)) as buys, count(nullif(sign, 1)) as "
          "sells" +
          columns);
}

}  // namespace quern::stocks
