// Moves dates and times by intervals, and cuts them by such. An instant is on the UTC clock.

#include <algorithm>

#include "columns/calendar.h"
#include "expr/functions/functions.h"
#include "expr/interval.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

__extension__ using Reach = __int128;

Interval interval_argument(Call& call, std::size_t i) {
  const std::string_view text = call.constant(i, Type::Text).text(0);
  const std::optional<Interval> interval = parse_interval(text);
  if (!interval) {
    call.fail_at(i, in_quotes(text) + " is not an interval",
                 "write interval 3 month, or interval '1 day 2 hours'");
  }
  return *interval;
}

// The same day of another month, or else that month's last.
std::optional<std::int64_t> months_later(std::int64_t day, Reach months) {
  const CivilDate date = to_civil(day);
  const Reach number = Reach{date.year} * 12 + date.month - 1 + months;
  if (number < 12 || number >= 120'000) {
    return std::nullopt;
  }
  const auto year = static_cast<std::uint32_t>(number / 12);
  const auto month = static_cast<std::uint32_t>(number % 12 + 1);
  return to_days({year, month, std::min(date.day, days_in_month(year, month))});
}

std::optional<std::int64_t> later_by(std::int64_t value, Type type, const Interval& by,
                                     std::int64_t count) {
  const Reach nanos = Reach{by.nanos} * count;
  if (type == Type::Time) {
    return floor_mod(value + static_cast<std::int64_t>(nanos % nanos_per_day), nanos_per_day);
  }
  if (const Reach later = value + nanos; type != Type::Date && by.months == 0 && by.days == 0) {
    return static_cast<std::int64_t>(later) == later
               ? std::optional(static_cast<std::int64_t>(later))
               : std::nullopt;
  }
  const std::int64_t today = type == Type::Date ? value : floor_div(value, nanos_per_day);
  const auto moved_day = by.months == 0 ? today : months_later(today, Reach{by.months} * count);
  const Reach day = moved_day.value_or(0) + Reach{by.days} * count;
  if (!moved_day || day < first_day || day > last_day) {
    return std::nullopt;
  }
  const Reach result = type == Type::Date ? day : value + (day - today) * nanos_per_day + nanos;
  return static_cast<std::int64_t>(result) == result
             ? std::optional(static_cast<std::int64_t>(result))
             : std::nullopt;
}

// The arguments are the value, a count and a length. A date stays one if it moves by whole days.
ExprPtr define_move(Call& call) {
  Interval by = interval_argument(call, 2);
  if (call.name().starts_with('-')) {
    by = {-by.months, -by.days, -by.nanos};
  }
  if (call.convert_to_temporal(0) == Type::Date && by.nanos != 0) {
    call.cast(0, Type::Timestamp);
  }
  call.convert(1, Type::Int64);
  call.keep(2);
  const Type type = call.type(0);
  return call.make(type, [=, cause = overflow_in(call, type)](const Batch& in, Faults& faults) {
    return tabulate(type, in.rows(), [&, at = in[0].ints(), n = in[1].ints()](std::size_t row) {
      const auto result = later_by(at[row], type, by, n[row]);
      return result ? *result : add_fault(faults, row, cause);
    });
  });
}

// The start of the period that holds the call's one argument. They are laid from `origin`, a day.
ExprPtr period_start(Call& call, const Interval& length, std::int64_t origin) {
  const Type type = call.type(0);
  if (type == Type::Time && length.nanos == 0) {
    call.fail("a time of day has no days, months or years");
  }
  const Reach unit = type == Type::Date ? nanos_per_day : 1;
  const Reach width = Reach{length.days} * nanos_per_day + length.nanos;
  const CivilDate first = to_civil(origin);
  const auto start_of = [=](std::int64_t value) -> std::optional<std::int64_t> {
    Reach start = value * unit;
    if (length.months != 0) {
      const CivilDate date = to_civil(type == Type::Date ? value : floor_div(value, nanos_per_day));
      const std::int64_t months = (std::int64_t{date.year} - first.year) * 12 + date.month - 1;
      const auto day = months_later(origin, Reach{months} - floor_mod(months, length.months));
      start = Reach{day.value_or(first_day - 1)} * nanos_per_day;
    } else {
      const Reach age = (start - Reach{type == Type::Time ? 0 : origin} * nanos_per_day) % width;
      start -= age < 0 ? age + width : age;
    }
    const Reach result = start / unit - (start % unit < 0 ? 1 : 0);
    return result >= (type == Type::Date ? first_day : std::numeric_limits<std::int64_t>::min())
               ? std::optional(static_cast<std::int64_t>(result))
               : std::nullopt;
  };
  return shaped(make_checked(call, type, start_of), Expr::Shape::Rising);
}

// DuckDB's origins: the first day of 2000, and the Monday after it.
std::int64_t origin_for(const Interval& length) {
  return to_days({2000, 1, length.months != 0 ? 1U : 3U});
}

ExprPtr define_date_trunc(Call& call) {
  call.expect_count(2);
  const std::string_view part = call.constant(0, Type::Text).text(0);
  const std::optional<Interval> unit = interval_unit(part);
  if (!unit) {
    call.fail_at(0, in_quotes(part) + " is not a unit of time",
                 "use one such as 'year', 'quarter', 'month', 'week', 'day', 'hour' or 'minute'");
  }
  call.convert_to_temporal(1);
  Call cut = call.with({call.arguments()[1]});
  return period_start(cut, *unit, origin_for(*unit));
}

// The arguments are a length and a time; or a count before those.
ExprPtr define_time_bucket(Call& call) {
  const std::size_t first = call.name() == "time_bucket" ? 0 : 1;
  if (call.size() != first + 2) {
    call.fail("time_bucket takes an interval and a time", "bucket also takes a zone and hours");
  }
  Interval length = interval_argument(call, first);
  const std::int64_t count = first == 0 ? 1 : call.constant(0, Type::Int64).ints()[0];
  bool is_valid = (length.months != 0) != (length.days != 0 || length.nanos != 0);
  for (std::int64_t* part : {&length.months, &length.days, &length.nanos}) {
    is_valid = !__builtin_mul_overflow(*part, count, part) && *part >= 0 && count != 0 && is_valid;
  }
  if (!is_valid) {
    call.fail_at(first, "a bucket is some months, or else some days or less");
  }
  call.convert_to_temporal(first + 1);
  Call cut = call.with({call.arguments()[first + 1]});
  return period_start(cut, length, origin_for(length));
}

// It counts the starts of a unit that lie between two times; of weeks, the whole ones.
ExprPtr define_date_diff(Call& call) {
  call.expect_count(3);
  const std::string_view part = call.constant(0, Type::Text).text(0);
  const std::optional<Interval> unit = interval_unit(part);
  if (!unit) {
    call.fail_at(0, in_quotes(part) + " is not a unit of time");
  }
  call.convert_to_temporal(1);
  call.convert_to_temporal(2);
  const Type type = call.unify({1, 2});
  if (type == Type::Time && unit->nanos == 0) {
    call.fail_at(0, "a time of day has no days, months or years");
  }
  const auto number_of = [type, unit = *unit](std::int64_t value) -> Reach {
    if (unit.nanos != 0) {
      return type == Type::Date ? Reach{value} * (nanos_per_day / unit.nanos)
                                : floor_div(value, unit.nanos);
    }
    const std::int64_t day = type == Type::Date ? value : floor_div(value, nanos_per_day);
    const CivilDate date = to_civil(day);
    return unit.months == 0 ? day : (std::int64_t{date.year} * 12 + date.month - 1) / unit.months;
  };
  const auto kernel = [=, days = std::max<std::int64_t>(unit->days, 1),
                       cause = overflow_in(call, Type::Int64)](const Batch& in, Faults& faults) {
    return tabulate(Type::Int64, in.rows(),
                    [&, a = in[0].ints(), b = in[1].ints()](std::size_t row) {
                      const Reach count = number_of(b[row]) - number_of(a[row]);
                      const auto narrow = static_cast<std::int64_t>(count);
                      return narrow == count ? narrow / days : add_fault(faults, row, cause);
                    });
  };
  return call.with({call.arguments()[1], call.arguments()[2]}).make(Type::Int64, kernel);
}

}  // namespace

void add_interval_functions(Functions& functions) {
  functions["+ interval"] = functions["- interval"] = define_move;
  functions["interval"] = [](Call& call) -> ExprPtr {
    call.fail("an interval is no value by itself",
              "add it to a date or time, as in b < a + interval 5 minute");
  };
  functions["date_trunc"] = define_date_trunc;
  functions["time_bucket"] = functions["time_bucket interval"] = define_time_bucket;
  functions["date_diff"] = functions["datediff"] = define_date_diff;
}

}  // namespace quern::detail
