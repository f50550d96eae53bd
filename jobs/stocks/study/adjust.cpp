// A symbol's ex-dates cut its prices into stretches, each with one factor. The factors need only
// each stretch's first and last close.

#include "quern/stocks/adjust.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "stocks/mixing.h"

namespace quern::stocks {
namespace {

constexpr std::string_view dawn = "date '0001-01-01'";

struct DatedClose {
  std::int64_t day;
  double close;
};

/// From an ex-date, or from the dawn of time, up to the next.
struct Stretch {
  std::int64_t since;
  std::string shown_date;
  double split;
  double dividend;
  std::optional<DatedClose> first = {};
  std::optional<DatedClose> last = {};
  /// What its action does to earlier prices and volumes, or why it cannot.
  double factor = 1;
  double shares = 1;
  std::string fault = {};
};

// Only if the closes are much nearer to showing no split, and hardly by chance.
bool plainly_lacks(double split, double dividends, DatedClose before, DatedClose after) {
  const double size = std::abs(std::log(split));
  const std::int64_t days = after.day - before.day;
  const double move = std::log((after.close + dividends) / before.close);
  return ((size >= std::log(1.2) && days <= 7) || (size >= std::log(1.9) && days <= 35)) &&
         std::abs(move + std::log(split)) - std::abs(move) > size / 3;
}

// The actions between two closes, or after the last.
void weigh(std::span<Stretch> actions, DatedClose before, const AdjustOptions& options) {
  double split = 1;
  double dividends = 0;
  for (const Stretch& action : actions) {
    split *= action.split;
    dividends += action.dividend;
  }
  const std::optional<DatedClose> after = actions.back().first;
  const bool is_unseen = after && plainly_lacks(split, dividends, before, *after);
  double price = before.close;
  for (Stretch& action : actions) {
    price /= is_unseen ? 1 : action.split;
    action.shares = options.splits ? action.split : 1;
    const double dividend = options.dividends ? action.dividend : 0;
    action.factor = (dividend == 0 ? 1 : 1 - dividend / price) / action.shares;
    if (is_unseen && action.shares != 1) {
      action.fault = fmt::format(
          "has a split of {} on {} that its closes do not show: they go from {} to {}\n"
          "if the prices allow for splits already, as Yahoo's do, add {}; a split is of new shares "
          "for one old",
          action.split, action.shown_date, before.close, after->close,
          setting("only", "dividends"));
    } else if (dividend != 0 && dividend >= price) {
      action.fault = fmt::format(
          "has a dividend of {} on {}, which is no less than its price of {}\n"
          "a dividend is for one share, in the unit of the prices",
          dividend, action.shown_date, price);
    }
  }
}

std::vector<Stretch> stretches_of(Group& symbol) {
  std::vector<Stretch> all;
  for (const Batch& rows : symbol) {
    const Column& shown = rows["shown"];
    const Column& first = rows["first"];
    const auto [since, last] = std::array{rows["since"].ints(), rows["last"].ints()};
    const auto [split, dividend, first_close, last_close] =
        std::array{rows["split"].floats(), rows["dividend"].floats(), rows["first_close"].floats(),
                   rows["last_close"].floats()};
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      Stretch& own = all.emplace_back(
          Stretch{since[row], std::string(shown.text(row)), split[row], dividend[row]});
      if (!first.is_null(row)) {
        own.first = {first.ints()[row], first_close[row]};
        own.last = {last[row], last_close[row]};
      }
    }
  }
  return all;
}

void find_factors(Group& symbol, const AdjustOptions& options, BatchBuilder& out) {
  std::vector<Stretch> all = stretches_of(symbol);
  std::optional<DatedClose> before;
  std::size_t begin = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (before && (all[i].last || i + 1 == all.size())) {
      weigh(std::span(all).subspan(begin, i + 1 - begin), *before, options);
    }
    if (all[i].last) {
      before = all[i].last;
      begin = i + 1;
    }
  }
  if (const auto late = std::ssize(all) - static_cast<std::ptrdiff_t>(begin); late != 0) {
    out.count(
        before ? "actions after their symbol's last price" : "actions of symbols with no prices",
        late);
  }
  double factor = 1;
  double shares = 1;
  for (auto each = all.rbegin(); each != all.rend(); ++each) {
    const bool is_action = each->split != 1 || each->dividend != 0;
    out.add({each->since, factor, shares, each->fault, is_action, before.has_value()});
    factor *= each->factor;
    shares *= each->shares;
  }
}

Error action_error(const Batch& row) {
  const std::string_view fault = row[1].text(0);
  const std::size_t end = fault.find('\n');
  return Error(fmt::format("{} {}", detail::shown_text(row[0], 0), fault.substr(0, end)),
               fault.substr(end + 1));
}

// A row for each symbol and ex-date, which is called `since`.
Dataset actions_by_day(const Dataset& actions, const PriceOptions& options) {
  return actions
      .select("symbol, date, nullif(nullif(split, 0), 1) as split, nullif(dividend, 0) as dividend")
      .where("split is not null or dividend is not null")
      .where(options.to.empty() ? "true" : "date <= " + quote_text(options.to))
      .group_by("symbol, date as since")
      .aggregate(
          "max(split) as split, sum(dividend) as dividend, count(split) < 2 and count(dividend) = "
          "count_distinct(dividend) as is_clear")
      .expect("is_clear", "symbol, cast(since as text)", [](const Batch& row) {
        return Error(
            fmt::format("the actions of {} have two splits, or the same dividend twice, on {}",
                        detail::shown_text(row[0], 0), row[1].text(0)),
            "remove one, or give both in one row");
      });
}

// As when the one side is spelt otherwise, or goes by the names of its files.
Dataset expecting_a_match(const Dataset& stretches) {
  return stretches.watch(
      "is_action", "count(*), count_if(has_prices), min(symbol)", [](const Batch& kinds) {
        const std::size_t last = kinds.rows() - 1;
        if (kinds.rows() == 2 && kinds[2].ints()[last] == 0) {
          throw Error(
              fmt::format("no action is of a symbol that has prices: they have {} and the like, "
                          "and the prices {}",
                          detail::shown_text(kinds[3], last), detail::shown_text(kinds[3], 0)),
              "spell them alike, as with " +
                  mark({.name = "role", .value = "symbol=EXPR", .input = "right"}));
        }
      });
}

// The rows' repeats are gone by now, unless they are an error.
Dataset ends_of_stretches(const Prices& prices, const Dataset& rows, std::string_view date,
                          Role close) {
  const std::string ends = fmt::format(
      "min({0}) as first, max({0}) as last, first({1}, time) as first_close, last({1}, time) as "
      "last_close",
      date, role_name(close));
  return prices.options().duplicates == Duplicates::Refuse
             ? prices.aggregate(rows, "since", ends)
             : rows.group_by("symbol, since").aggregate(ends);
}

Dataset factors_of(const Prices& prices, const Dataset& ends, const Dataset& days,
                   const AdjustOptions& options) {
  const Schema columns = {{"since", Type::Date},     {"factor", Type::Float64},
                          {"shares", Type::Float64}, {"fault", Type::Text},
                          {"is_action", Type::Bool}, {"has_prices", Type::Bool}};
  const Dataset factors =
      ends.join(days, "symbol, since", {JoinKind::Full})
          .select(
              "symbol, since, cast(since as text) as shown, coalesce(split, 1.0) as split, "
              "coalesce(dividend, 0.0) as dividend, first, last, first_close, last_close")
          .over("symbol", "since")
          .reduce(columns, [options](Group& symbol, BatchBuilder& out) {
            find_factors(symbol, options, out);
          });
  const bool has_all_symbols = prices.options().symbols.empty() && prices.options().where.empty();
  return (has_all_symbols ? expecting_a_match(factors) : factors)
      .expect("fault = ''", "symbol, fault", action_error);
}

}  // namespace

Dataset adjust(const Prices& prices, const Dataset& actions, const AdjustOptions& options) {
  prices.expect_dates();
  const Role close =
      prices.has(Role::Close) || !prices.has(Role::Price) ? Role::Close : Role::Price;
  const bool is_daily = prices.time_name() == "date";
  std::vector<Role> roles;
  std::string columns = "symbol, time as " + prices.time_name();
  for (const Role role : {Role::Open, Role::High, Role::Low, close, Role::Volume}) {
    if (role == close || prices.has(role)) {
      roles.push_back(role);
      columns += fmt::format(", {0} * coalesce({1}, 1) as {0}", role_name(role),
                             role == Role::Volume ? "shares" : "factor");
    }
  }
  const std::string date = is_daily ? "time" : "date";
  const Dataset days = actions_by_day(actions, prices.options()).keep();
  const Dataset rows = prices
                           .once(prices.all_rows(roles, is_daily ? "" : prices.date() + " as date")
                                     .require(fmt::format("{} is not null", role_name(close)),
                                              fmt::format("no {}", role_name(close))))
                           .asof_join(days.select("symbol, since as latest"), "symbol",
                                      date + " = latest", {.counts_unmatched = false})
                           .keep()
                           .select(fmt::format("*, coalesce(latest, {}) as since", dawn));
  const Dataset factors =
      factors_of(prices, ends_of_stretches(prices, rows, date, close), days, options);
  const Dataset adjusted = rows.join(factors, "symbol, since", {JoinKind::Left})
                               .select(columns + ", coalesce(factor, 1) as factor");
  return is_daily ? adjusted : adjusted.order_by("symbol, time");
}

}  // namespace quern::stocks
