#include "stocks/rest_of_day.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "quern/error.h"
#include "stocks/names.h"

namespace quern::stocks::detail {
namespace {

constexpr double seconds_per_day = 86'400;

// Numbers are looked at as floats, and text with a few stray values as what it is meant to be.
Type type_to_look_at(const Field& field) {
  const Type type = field.meant == Type::Null ? field.type : field.meant;
  return type == Type::Int64 ? Type::Float64 : type;
}

bool may_hold_rest(const Field& field) {
  const Type type = type_to_look_at(field);
  return !is_named_for_other_event(field) &&
         (type == Type::Time || type == Type::Timestamp || type == Type::Instant ||
          ((type == Type::Float64 || type == Type::Text) &&
           (mentions_time(field) || mentions_unit_of_time(field))));
}

bool is_like_clock(double number) {
  const double digits = number < 240'000 ? number : number / 1000;
  return number >= 10'000 && number < 240'000'000 && number == std::floor(number) &&
         std::fmod(digits, 100) < 60 && std::fmod(digits, 10'000) < 6000;
}

// Of a value that is a moment, or an epoch of 1990 to 2100 in any unit.
std::optional<double> seconds_since_1970(const Column& column, std::size_t row) {
  if (column.type() == Type::Timestamp || column.type() == Type::Instant) {
    return static_cast<double>(column.ints()[row]) / 1e9;
  }
  for (const double unit : {1.0, 1e3, 1e6, 1e9}) {
    if (const double seconds = column.type() == Type::Float64 ? column.floats()[row] / unit : 0;
        seconds >= 631'152'000 && seconds < 4'133'980'800) {
      return seconds;
    }
  }
  return std::nullopt;
}

/// What the first rows show of one column, beside their dates.
struct Showing {
  std::size_t values = 0;
  std::size_t missing = 0;
  std::size_t near_date = 0;  // moments
  std::size_t undated = 0;    // moments on a day that stands for none, as 1900-01-01 does
  std::size_t clocks = 0;     // times of day, however spelt
  std::size_t not_midnight = 0;
  std::set<double> moments;
  std::set<std::int64_t> dates;

  Showing(const Column& days, const Column& column, bool is_named) {
    for (std::size_t row = 0; row < days.size(); ++row) {
      if (!days.is_null(row) && column.is_null(row)) {
        ++missing;
      } else if (!days.is_null(row)) {
        add(days.ints()[row], column, row, is_named);
      }
    }
  }

  void add(std::int64_t date, const Column& column, std::size_t row, bool is_named) {
    ++values;
    if (const auto seconds = seconds_since_1970(column, row)) {
      // Zones put it a day off, and a night session before a weekend more.
      const double day = std::floor(*seconds / seconds_per_day);
      near_date += std::abs(day - static_cast<double>(date)) <= (is_named ? 4 : 1) ? 1U : 0U;
      undated += day == 0 || (day >= -25'569 && day <= -25'567) ? 1U : 0U;
      not_midnight += day * seconds_per_day != *seconds ? 1U : 0U;
      moments.insert(*seconds);
      dates.insert(date);
    } else if (column.type() == Type::Text) {
      clocks += column.text(row).find(':') != std::string_view::npos ? 1U : 0U;
      ++not_midnight;
    } else if (column.type() == Type::Time) {
      ++clocks;
      not_midnight += column.ints()[row] != 0 ? 1U : 0U;
    } else {
      const double number = column.floats()[row];
      clocks += is_named || is_like_clock(number) ? 1U : 0U;
      not_midnight += number != 0 ? 1U : 0U;
    }
  }

  // One moment for many dates is that of a download.
  bool holds_rest(bool is_named) const {
    const bool is_of_rows = moments.size() > 1 || dates.size() == 1;
    return not_midnight != 0 && (is_named || missing < values) &&
           ((2 * near_date > values && is_of_rows) || undated == values ||
            10 * clocks > 9 * values);
  }
};

/// How the first rows fall on their symbols' dates.
struct Spread {
  Spread(const Column& symbols, const Column& days) {
    std::set<std::pair<std::string_view, std::int64_t>> seen;
    std::set<std::string_view> seen_symbols;
    std::size_t rows = 0;
    for (std::size_t row = 0; row < days.size(); ++row) {
      if (!days.is_null(row)) {
        ++rows;
        seen.emplace(symbols.text(row), days.ints()[row]);
        seen_symbols.insert(symbols.text(row));
      }
    }
    is_daily = seen.size() == rows && rows > seen_symbols.size();
    is_within_days = rows >= 2 * seen.size();
  }

  bool is_daily;        ///< several dates, and one row on each
  bool is_within_days;  ///< more than an overlap of downloads would explain
};

RestOfDay only_one(const std::vector<RestOfDay>& found, const Field& date) {
  Schema candidates;
  std::ranges::transform(found, std::back_inserter(candidates), &RestOfDay::column);
  if (const auto best = column_named_for(Role::Time, candidates)) {
    return *std::ranges::find(found, *best, &RestOfDay::column);
  }
  if (found.size() > 1) {
    const std::string first = printable(quote_name(candidates[0].name));
    const std::string day = printable(quote_name(date.name));
    throw Error(
        fmt::format("more than one column could hold the time of day: {}", list_fields(candidates)),
        fmt::format(
            "choose one, as in {}, or go by the date alone with {}",
            setting("role",
                    "time=" + (candidates[0].type == Type::Time ? day + " + " + first : first),
                    Setting::Form::SingleQuoted),
            setting("role", "time=" + day, Setting::Form::SingleQuoted)));
  }
  return found[0];
}

// The dates, whether those are midnights, and then `others`.
Batch first_rows(const Dataset& input, const Field& date, const std::string& symbol,
                 const Schema& others) {
  constexpr std::uint64_t enough_rows = 10'000;
  std::string columns =
      fmt::format("{0}, date({1}), cast(cast({1} as timestamp) as time) = time '00:00'", symbol,
                  as_written(date));
  for (const Field& field : others) {
    columns +=
        fmt::format(", cast({} as {})", quote_name(field.name), type_name(type_to_look_at(field)));
  }
  return peek(input.select(columns), enough_rows);
}

bool are_all_true(const Column& flags) {
  for (std::size_t row = 0; row < flags.size(); ++row) {
    if (!flags.is_null(row) && flags.ints()[row] == 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::string as_written(const Field& column) {
  return fmt::format("to_zone({0}, utc_offset({0}))", quote_name(column.name));
}

Error doubt_about(const std::string& column, const std::string& date, const std::string& cause) {
  return Error(
      fmt::format("{}, and the column {} might hold the time of day", cause, in_quotes(column)),
      "give the whole time with " + setting("role", "time=EXPR") +
          ", or go by the date alone with " +
          setting("role", "time=" + printable(quote_name(date)), Setting::Form::SingleQuoted));
}

std::optional<RestOfDay> find_rest_of_day(const Dataset& input, const Field& date,
                                          const DayNeeds& needs) {
  Schema others;
  std::ranges::copy_if(input.schema(), std::back_inserter(others), [&](const Field& field) {
    return !field.hidden && field.name != date.name && may_hold_rest(field);
  });
  if (others.empty()) {
    return std::nullopt;
  }
  const Batch rows = first_rows(input, date, needs.symbol, others);
  if (!are_all_true(rows[2])) {
    return std::nullopt;  // It is no mere date.
  }
  const Spread spread(rows[0], rows[1]);
  const bool may_keep_dates = spread.is_daily && !needs.needs_time_of_day;
  std::optional<Field> unread;  // It has times, in a form that is not understood.
  for (const bool is_named : {true, false}) {
    std::vector<RestOfDay> found;
    for (std::size_t i = 0; i < others.size() && !may_keep_dates; ++i) {
      if (is_named_for_time(others[i]) != is_named ||
          (!is_named && needs.holds_bars && !spread.is_within_days)) {
        continue;
      }
      const Showing showing(rows[1], rows[3 + i], is_named);
      const bool is_a_count = type_to_look_at(others[i]) == Type::Float64 &&
                              !mentions_time(others[i]) && showing.moments.empty();
      if (!is_a_count && showing.holds_rest(is_named)) {
        found.push_back({others[i], showing.undated == showing.values});
      } else if (!unread && showing.not_midnight != 0 && showing.moments.empty()) {
        unread = others[i];
      }
    }
    if (!found.empty()) {
      return only_one(found, date);
    }
  }
  if (unread && needs.needs_time_of_day && !spread.is_daily) {
    throw doubt_about(unread->name, date.name, "the rows have only dates");
  }
  return RestOfDay{.column = unread.value_or(others[0]), .is_doubtful = true};
}

}  // namespace quern::stocks::detail
