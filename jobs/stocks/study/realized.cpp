// A price belongs to the first mark at or after it, and a mark is known by the start of the step
// that leads to it. Marks that saw no price add nothing to the variance, and so need no row.

#include "quern/stocks/realized.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "stocks/periods.h"

namespace quern::stocks {
namespace {

// A symbol's bars are as long as the longest step that leads from the open to all their starts.
// This gives the time from a bar's start to its last moment.
void find_length(Group& symbol, BatchBuilder& out) {
  std::int64_t length = 0;
  for (const Batch& rows : symbol) {
    for (const std::int64_t age : rows["age"].ints()) {
      length = std::gcd(length, age);
    }
  }
  out.add({std::max<std::int64_t>(length - 1, 0)});
}

// The rows with the `mark` of each. `clock` is a trade's time, or a moment within a bar.
Dataset with_marks(const Prices& prices, const Dataset& rows, const std::string& every) {
  const auto step_at = [&](const std::string& clock, const std::string& period) {
    return fmt::format("bucket({}, {}, null, {})", clock, quote_text(period),
                       quote_text(prices.hours()));
  };
  const Dataset open = rows.select("*, " + step_at("clock", "session") + " as session")
                           .require("session is not null", "outside " + prices.options().hours);
  const std::string before = "clock - interval 1 nanosecond";
  if (prices.options().is_stamped_at_end) {
    return open.select("*, " + step_at("clock", every) + " as mark");
  }
  if (prices.holds_trades()) {
    return open.select(fmt::format("*, case when clock > session then {} else {} end as mark",
                                   step_at(before, every), before));
  }
  const Dataset bars = open.require(step_at("clock + interval 1 nanosecond", "session") +
                                        " is not distinct from session",
                                    "a bar that starts at the close")
                           .keep();
  const Dataset lengths =
      bars.group_by("symbol, cast(round((clock - session) * 1e9) as int64) as age")
          .aggregate("*")
          .over("symbol")
          .reduce({{"nanos", Type::Int64}}, find_length);
  return bars.join(lengths, "symbol", {JoinKind::Left})
      .select("*, clock + interval (coalesce(nanos, 0)) nanosecond as ending")
      .select(fmt::format("*, case when {} = session then {} else {} end as mark",
                          step_at("ending", "session"), step_at("ending", every),
                          step_at("clock", every)));
}

// Adds the day's number of steps, as `returns`.
Dataset with_steps(const Prices& prices, const Dataset& days, std::int64_t nanos) {
  const auto steps_in = [nanos](std::int64_t length) { return (length + nanos - 1) / nanos; };
  std::map<std::int64_t, std::int64_t> by_date;
  for (const Session& session : prices.calendar()) {
    by_date[session.day] += steps_in(session.length);
  }
  const std::int64_t usual = steps_in(parse_hours(prices.hours()).value_or(Hours()).length);
  return days.map({{"symbol", Type::Text},
                   {"date", Type::Date},
                   {"returns", Type::Int64},
                   {"traded", Type::Int64},
                   {"variance", Type::Float64}},
                  [by_date, usual](const Batch& in, BatchBuilder& out) {
                    for (std::size_t row = 0; row < in.rows(); ++row) {
                      const std::int64_t date = in[1].ints()[row];
                      out.add({{in[0], row},
                               date,
                               by_date.empty() ? usual : by_date.at(date),
                               {in[2], row},
                               {in[3], row}});
                    }
                  });
}

}  // namespace

void check(const RealizedOptions& options) {
  if (!detail::check_every(options.every, "step").is_below_a_day()) {
    throw Error::usage("marks lie less than a day apart",
                       "give " + setting("every") + " a period such as 5m");
  }
}

Dataset realized(const Prices& prices, const RealizedOptions& options) {
  check(options);
  if (prices.hours().empty()) {
    throw Error::usage("the hours of trading are needed", "add " + setting("hours", "09:30-16:00") +
                                                              " or " + setting("calendar", "FILE"));
  }
  prices.expect_dates();
  if (prices.time_type() == Type::Date) {
    throw Error("the prices are daily, so they have no hours or minutes");
  }
  const Role role = prices.close_role();
  const std::string price(role_name(role));
  const std::string complaint =
      spelled("the price {} has no logarithm; to leave such rows out, add " +
                  setting("where", price + " > 0", Setting::Form::DoubleQuoted),
              prices.context().settings().speller);
  const Dataset rows =
      with_marks(prices, prices.rows({role}, "cast(" + prices.clock() + " as timestamp) as clock"),
                 options.every)
          .where(fmt::format("assert({0} > 0, {1}, {0})", price, quote_text(complaint)));
  const Dataset days =
      prices
          .aggregate(rows, "session, mark",
                     fmt::format("first({0}, time) as first, last({0}, time) as last", price))
          .over("symbol, session", "mark")
          .select(
              "symbol, session, case when mark >= session then ln(last / coalesce(lag(last), "
              "first)) end as r")
          .group_by(fmt::format("symbol, bucket(session, '1d', null, {}) as date",
                                quote_text(prices.hours())))
          .aggregate("count(r) as traded, coalesce(sum(r * r), 0.0) as variance");
  return with_steps(prices, days, detail::check_every(options.every, "step").nanos);
}

}  // namespace quern::stocks
