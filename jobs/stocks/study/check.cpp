#include "quern/stocks/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "stocks/study/market_days.h"

namespace quern::stocks {
namespace {

std::vector<Role> raw_prices(const Prices& prices) {
  std::vector<Role> roles;
  std::ranges::copy_if(std::array{Role::Open, Role::High, Role::Low, Role::Close},
                       std::back_inserter(roles), [&](Role role) { return prices.has(role); });
  if (!prices.has(Role::Close)) {
    roles.push_back(prices.close_role());
  }
  return roles;
}

// Of the flaws that a row shows by itself, as the bits 1, 2 and 4: one column is cheaper to sort.
std::string own_flaws(const std::vector<Role>& raw) {
  std::string missing = "false";
  std::string not_positive = "false";
  std::string outside = "false";
  for (const Role role : raw) {
    missing += fmt::format(" or {} is null", role_name(role));
    not_positive += fmt::format(" or {} <= 0", role_name(role));
    if (role != Role::High && std::ranges::count(raw, Role::High) != 0) {
      outside += fmt::format(" or {} > high", role_name(role));
    }
    if (role != Role::Low && std::ranges::count(raw, Role::Low) != 0) {
      outside += fmt::format(" or {} < low", role_name(role));
    }
  }
  return fmt::format(
      "cast({} as int64) + 2 * cast(({}) is true as int64) + 4 * cast(({}) is true as int64)",
      missing, not_positive, outside);
}

// Each row with a column for each kind of flaw that a row can have.
Dataset flagged_rows(const Prices& prices, const std::vector<Role>& raw, double jump) {
  std::vector<Role> roles = raw;
  roles.push_back(prices.close_role());
  const bool is_daily = prices.time_name() == "date";
  const std::string before = "lag(fill_forward(case when chosen > 0 then chosen end))";
  const std::string date = is_daily ? "time" : "date";
  return prices.once(prices.all_rows(roles, is_daily ? "" : prices.date() + " as date", true))
      .select(fmt::format("*, {} as flaws, {} as chosen", own_flaws(raw),
                          role_name(prices.close_role())))
      .over("symbol", "time")
      .select(fmt::format(
          "*, (time = lag(time)) is true as duplicates, "
          "(chosen > 0 and (chosen / {0} >= {1:#} or {0} / chosen >= {1:#})) is true as jumps, "
          "{2} is distinct from lag({2}) as opens_day, "
          "chosen is not null and {2} is distinct from lag(fill_forward(case when chosen is not "
          "null then {2} end)) as is_first_close",
          before, jump, date))
      .keep()
      .select(fmt::format("*, flaws % 2 = 1 as missing_prices, flaws % 4 > 1 as not_positive, "
                          "flaws > 3 as outside_range{}",
                          is_daily ? ", time as date" : ""));
}

Dataset counts_of(const Dataset& rows, const Dataset& days) {
  return rows.join(days, "date", {JoinKind::Left})
      .group_by("symbol")
      .aggregate(
          "count(*) as rows, min(time) as first, max(time) as last, min(date) as first_date, "
          "max(date) as last_date, "
          "count_if(opens_day and day is not null) as present, count_if(duplicates) as duplicates, "
          "count_if(missing_prices) as missing_prices, count_if(not_positive) as not_positive, "
          "count_if(outside_range) as outside_range, count_if(jumps) as jumps")
      .asof_join(days.select("date as before, day as days_before"), "", "first_date = before",
                 {.strict = true, .counts_unmatched = false})
      .asof_join(days, "", "last_date = date", {.counts_unmatched = false})
      .select(
          "symbol, rows, first, last, duplicates, coalesce(day, 0) - coalesce(days_before, 0) - "
          "present as missing_days, "
          "missing_prices, not_positive, outside_range, jumps")
      .order_by("symbol");
}

Dataset list_of(const Dataset& rows, const Dataset& days, const std::string& time,
                const std::vector<Role>& roles) {
  std::string values;
  std::string nulls;
  for (const Role role : roles) {
    values += fmt::format(", {}", role_name(role));
    nulls += fmt::format(", cast(null as float64) as {}", role_name(role));
  }
  std::vector<std::string> causes;
  for (const std::string_view kind : kinds_of_flaw) {
    if (kind != "missing_days") {
      causes.push_back(fmt::format("case when {0} then ' {0}' end", kind));
    }
  }
  const Dataset missing = rows.group_by("symbol")
                              .aggregate("min(date) as first, max(date) as last")
                              .join(days.select("date"), "", {JoinKind::Cross})
                              .where("date between first and last and symbol is not null")
                              .join(rows.select("symbol, date"), "symbol, date", {JoinKind::Anti});
  return rows.where("flaws > 0 or duplicates or jumps")
      .select(fmt::format("symbol, time as {}{}, trim(concat({})) as causes", time, values,
                          fmt::join(causes, ", ")))
      .union_all(missing.select(fmt::format(
          "symbol, cast(date as {}) as {}{}, 'missing_days' as causes",
          type_name(rows.schema()[1].type == Type::Null ? Type::Date : rows.schema()[1].type), time,
          nulls)))
      .order_by("symbol, " + time);
}

}  // namespace

void check(const CheckOptions& options) {
  if (!(options.jump > 1) || !std::isfinite(options.jump)) {
    throw Error::usage("a jump is a ratio above 1", "write 45% as 1.45").at(Setting{"jump"});
  }
}

Dataset check_prices(const Prices& prices, const CheckOptions& options) {
  check(options);
  prices.expect_dates();
  std::vector<Role> roles = raw_prices(prices);
  const Dataset rows = flagged_rows(prices, roles, options.jump);
  const Dataset days = detail::market_days(prices, rows, "is_first_close");
  if (std::ranges::count(roles, prices.close_role()) == 0) {
    roles.push_back(prices.close_role());
  }
  return options.rows ? list_of(rows, days, prices.time_name(), roles) : counts_of(rows, days);
}

void expect_no_flaws(const Dataset& result, const std::vector<std::string>& kinds) {
  const bool is_list = find_field(result.schema(), "causes").has_value();
  std::vector<std::string> found;
  for (const std::string& kind : kinds) {
    const std::int64_t count =
        collect(result.aggregate(is_list ? "count_if(contains(causes, " + quote_text(kind) + "))"
                                         : "sum(" + quote_name(kind) + ")"))[0]
            .ints()[0];
    if (count != 0) {
      found.push_back(fmt::format("{} = {}", kind, count));
    }
  }
  if (!found.empty()) {
    throw Error(fmt::format("the prices have flaws: {}", fmt::join(found, ", ")),
                is_list ? "" : switch_setting("rows", true) + " lists them");
  }
}

}  // namespace quern::stocks
