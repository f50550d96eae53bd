#include "quern/stocks/portfolios.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stocks/guards.h"
#include "stocks/periods.h"
#include "stocks/study/market_days.h"

namespace quern::stocks {
namespace {

/// One of the user's expressions, and the column that it becomes.
struct Term {
  const char* option;
  const std::string& text;
  bool is_condition;

  std::string column() const { return quote_name(std::string("the ") + option); }
  std::string selected() const {
    return (is_condition ? "(" + text + "\n) is true as "
                         : "cast((" + text + "\n) as float64) as ") +
           column();
  }
};

std::vector<Term> terms_of(const PortfolioOptions& options) {
  std::vector<Term> terms;
  for (const Term& term :
       {Term{"signal", options.signal, false}, Term{"weight", options.weight, false},
        Term{"among", options.among, true}, Term{"breakpoints", options.breakpoints, true}}) {
    if (!term.text.empty()) {
      terms.push_back(term);
    }
  }
  return terms;
}

void expect_fit(const Series& series, const Term& term) {
  try {
    const Type type = series.select(term.text).schema()[0].type;
    const bool is_number = type == Type::Int64 || type == Type::Float64;
    if (type != Type::Bool && type != Type::Null && (term.is_condition || !is_number)) {
      throw Error(fmt::format("{} is of type {}, and not a {}", in_quotes(term.text),
                              type_name(type), term.is_condition ? "condition" : "number"));
    }
  } catch (const Error& error) {
    throw error.at(Setting{term.option});
  }
}

// For each symbol and period: `start`, and the `close` and the terms of its last row.
Dataset last_rows(const Prices& prices, const PortfolioOptions& options) {
  std::string selection = "close as \"the close\"";
  std::string lasts = "last(\"the close\") as close";
  const Series series = prices.closes_and_all({}).over("symbol", prices.time_name());
  for (const Term& term : terms_of(options)) {
    expect_fit(series, term);
    selection += ", " + term.selected();
    lasts += ", " + detail::of_one_row("last", term.column());
  }
  return prices.closes_and_all(selection)
      .group_by(fmt::format("symbol, bucket({}, {}) as start",
                            prices.time_name() == "date" ? "date" : "\"the day\"",
                            quote_text(options.every)))
      .aggregate(lasts);
}

// Each period's `start`, and the `next`. Single days count only if they are market days.
Dataset periods_of(const Prices& prices, const Dataset& rows, Period period) {
  if (period.months == 0 && period.nanos == detail::day_nanos) {
    return detail::market_days(prices, rows.select("symbol, start as date"), "true")
        .join(rows.group_by("start as date").aggregate("*").aggregate("max(date) as \"end\""), "",
              {JoinKind::Cross})
        .over("", "date")
        .select("date as start, case when lead(date) <= \"end\" then lead(date) end as next");
  }
  const std::string next = period.months != 0
                               ? fmt::format("start + interval {} month", period.months)
                               : fmt::format("start + {}", period.nanos / detail::day_nanos);
  return rows.group_by("start")
      .aggregate("*")
      .over("", "start")
      .select("start, case when lead(start) is not null then " + next + " end as next");
}

std::vector<double> cuts_of(std::vector<double> signals, std::size_t groups) {
  std::ranges::sort(signals);
  std::vector<double> cuts;
  for (std::size_t k = 1; k < groups; ++k) {
    const std::size_t place = (signals.size() - 1) * k;
    const double below = signals[place / groups];
    const double share = static_cast<double>(place % groups) / static_cast<double>(groups);
    cuts.push_back(share == 0 || std::isinf(below)
                       ? below
                       : below + share * (signals[place / groups + 1] - below));
  }
  return cuts;
}

// Gives each member of a period its group. With no signal to cut at, there are no groups.
void sort_members(Group& period, std::size_t groups, BatchBuilder& out) {
  std::vector<Batch> members;
  std::vector<double> signals;
  for (const Batch& rows : period) {
    members.push_back(rows);
    const std::span sets_cuts = rows["sets_cuts"].ints();
    for (std::size_t row = 0; const double signal : rows["signal"].floats()) {
      if (sets_cuts[row++] != 0) {
        signals.push_back(signal);
      }
    }
  }
  if (signals.empty() && groups > 1) {
    out.count("periods with no member among the breakpoints");
    return;
  }
  const std::vector<double> cuts = cuts_of(std::move(signals), groups);
  for (const Batch& rows : members) {
    Column numbers(Type::Int64);
    for (const double signal : rows["signal"].floats()) {
      numbers.append_int(std::ranges::lower_bound(cuts, signal) - cuts.begin() + 1);
    }
    out.add_rows(Batch(rows.rows(), {share(std::move(numbers)), share(rows["is_lost"]),
                                     share(rows["return"]), share(rows["weight"])}));
  }
}

}  // namespace

void check(const PortfolioOptions& options) {
  constexpr std::uint64_t most_groups = 1000;
  if (options.signal.empty()) {
    throw Error::usage("the signal is needed",
                       "add one such as " + setting("signal", "pct_change(close, 252)",
                                                    Setting::Form::SingleQuoted));
  }
  for (const Term& term : terms_of(options)) {
    try {
      check_syntax(term.text);
    } catch (const Error& error) {
      throw error.at(Setting{term.option});
    }
  }
  if (const Period period = detail::check_days(options.every);
      period.nanos > detail::day_nanos && period.nanos < 5 * detail::day_nanos) {
    throw Error::usage("a period of " + options.every + " could hold nothing but a weekend",
                       "give " + setting("every") + " 1d, or 5d or more");
  }
  if (options.groups < 1 || options.groups > most_groups) {
    throw Error::usage("there are from 1 to 1,000 groups").at(Setting{"groups"});
  }
  if (!(options.lost_return >= -1) || !std::isfinite(options.lost_return)) {
    throw Error::usage("a return is a fraction from -1 up", "write -30% as -0.3")
        .at(Setting{"lost_return"});
  }
}

Dataset portfolios(const Prices& prices, const PortfolioOptions& options) {
  check(options);
  prices.expect_dates();
  const auto term = [](const std::string& text, const char* column, const char* otherwise) {
    return text.empty() ? otherwise : column;
  };
  const Dataset rows = last_rows(prices, options).keep();
  return rows.join(periods_of(prices, rows, detail::check_days(options.every)), "start")
      .over("symbol", "start")
      .select(
          "*, lead(start) over (partition by symbol order by start) is distinct from next as "
          "is_lost, "
          "lead(close) over (partition by symbol order by start) / close - 1 as gain")
      .where(fmt::format("next is not null and \"the signal\" is not null and {}",
                         term(options.among, "\"the among\"", "true")))
      .select(fmt::format("symbol, next as start, \"the signal\" as signal, {} as sets_cuts, "
                          "is_lost, if(is_lost, {:#}, gain) as return, {} as weight",
                          term(options.breakpoints, "\"the breakpoints\"", "true"),
                          options.lost_return, term(options.weight, "\"the weight\"", "1.0")))
      .expect("weight >= 0", "symbol, cast(start as text)",
              [](const Batch& row) {
                return Error(fmt::format("the weight of {} is negative for the period from {}",
                                         in_quotes(row[0].text(0)), row[1].text(0)));
              })
      .select("* exclude (symbol)")
      .over("start")
      .reduce({{"group", Type::Int64},
               {"is_lost", Type::Bool},
               {"return", Type::Float64},
               {"weight", Type::Float64}},
              [groups = options.groups](Group& period, BatchBuilder& out) {
                sort_members(period, groups, out);
              })
      .group_by("start, \"group\"")
      .aggregate(
          "count(*) as members, count_if(is_lost) as lost, weighted_mean(return, weight) as "
          "return");
}

}  // namespace quern::stocks
