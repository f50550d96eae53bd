#include "stocks/guards.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "stocks/mixing.h"

namespace quern::stocks::detail {
namespace {

std::string iso_date(std::int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

void cross_off(std::set<std::string, std::less<>>& missing, const Column& symbols) {
  for (std::size_t row = 0; row < symbols.size(); ++row) {
    missing.erase(std::string(symbols.text(row)));
  }
}

}  // namespace

std::string of_one_row(std::string_view pick, std::string_view column) {
  return fmt::format("case when not {0}({1} is null) then {0}({1}) end as {1}", pick, column);
}

Error repeat_error(const Dataset& rows, const Batch& symbol_and_time, bool is_by_file) {
  const Column& symbol = symbol_and_time[0];
  const std::string_view time = symbol_and_time[1].text(0);
  const std::vector<std::string> places = places_of(
      rows.where(fmt::format("symbol {} and cast(time as text) = {}",
                             symbol.is_null(0) ? "is null" : "= " + quote_text(symbol.text(0)),
                             quote_text(time))),
      2);
  return Error(fmt::format("the symbol {} has more than one row on {}{}{}", shown_text(symbol, 0),
                           time, places.empty() ? "" : ": ",
                           printable(fmt::to_string(fmt::join(places, " and ")))),
               (is_by_file ? by_folder() + "; else " : "") + "say which to use with " +
                   setting("duplicates", "first") +
                   ", last or keep; if a column tells them apart, name it with " +
                   setting("role", "symbol=COLUMN") + " or " + setting("role", "time=COLUMN"));
}

void check_clocks(const Prices& trades, const Prices& quotes) {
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

Dataset expecting_symbols(const Dataset& kept, const Dataset& input, const std::string& symbol,
                          const std::vector<std::string>& symbols) {
  return kept.watch(symbol + " as symbol", "*", [=](const Batch& seen) {
    std::set<std::string, std::less<>> missing(symbols.begin(), symbols.end());
    cross_off(missing, seen[0]);
    if (missing.empty()) {
      return;
    }
    std::vector<std::string> texts;
    std::ranges::transform(missing, std::back_inserter(texts), quote_text);
    // Other filters may have dropped all their rows.
    const bool looks_again = can_run_again(input);
    if (looks_again) {
      cross_off(missing, collect(input.select(symbol + " as symbol")
                                     .where(fmt::format("symbol in ({})", fmt::join(texts, ",")))
                                     .group_by("symbol")
                                     .aggregate("*"))[0]);
    }
    if (!missing.empty()) {
      texts.clear();
      std::ranges::transform(missing, std::back_inserter(texts), in_quotes);
      throw Error(fmt::format("{}: no row {}has the symbol {}", setting("symbols"),
                              looks_again ? "" : "that is kept ", fmt::join(texts, " or ")),
                  "letter case counts; to allow for absent symbols, filter with " +
                      setting("where", "symbol in ('A', 'B')", Setting::Form::DoubleQuoted));
    }
  });
}

Dataset expecting_no_repeats(const Dataset& rows, const std::string& symbol,
                             const std::string& date,
                             std::function<void(const std::string& cause)> fail) {
  return rows.watch(
      symbol + " as symbol", fmt::format("repeated({})", date),
      [fail = std::move(fail)](const Batch& symbols) {
        for (std::size_t row = 0; row < symbols.rows(); ++row) {
          if (!symbols[1].is_null(row)) {
            fail(fmt::format("the symbol {} has more than one row on {}",
                             shown_text(symbols[0], row), iso_date(symbols[1].ints()[row])));
          }
        }
      });
}

}  // namespace quern::stocks::detail
