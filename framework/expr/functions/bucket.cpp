// bucket(t, PERIOD, ZONE, HOURS): the start of the period that holds a time.

#include <algorithm>
#include <limits>

#include "expr/functions/functions.h"
#include "expr/functions/zone_argument.h"
#include "expr/loops.h"
#include "quern/clock.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;
using MaybeInt = std::optional<Int>;

// Periods count from 1970-01-01, and whole weeks from the Monday after it.
Int first_day_of_period(Int day, Period period) {
  if (period.months == 0) {
    constexpr Int monday = 4;
    const Int days = period.nanos / nanos_per_day;
    return day - floor_mod(day - (days % 7 == 0 ? monday : 0), days);
  }
  const CivilDate date = to_civil(day);
  const Int month = Int{date.year} * 12 + date.month - 1;
  const Int first = month - floor_mod(month - 1970 * 12, period.months);
  return first < 12 ? first_day - 1
                    : to_days({static_cast<std::uint32_t>(first / 12),
                               static_cast<std::uint32_t>(first % 12 + 1), 1});
}

/// Cuts the readings of one clock.
struct Grid {
  Period period;
  std::optional<Hours> hours = {};
  std::shared_ptr<const std::vector<Session>> calendar = {};

  bool has_sessions() const { return hours || calendar; }

  // Its close counts as a part of it, unless the next one opens then.
  std::optional<Session> session_at(Int clock) const {
    Session session;
    if (hours) {
      const Int open =
          clock - floor_mod(floor_mod(clock, nanos_per_day) - hours->open, nanos_per_day);
      session = {floor_div(open + hours->length - 1, nanos_per_day), open, hours->length};
    } else if (const auto next = std::ranges::upper_bound(*calendar, clock, {}, &Session::open);
               next != calendar->begin()) {
      session = next[-1];
    } else {
      return std::nullopt;
    }
    return clock > session.open + session.length ? std::nullopt : std::optional(session);
  }

  /// For periods below a day: how long ago the period began.
  MaybeInt age(Int clock) const {
    if (!has_sessions()) {
      return floor_mod(clock, period.nanos);
    }
    const std::optional<Session> session = session_at(clock);
    if (!session) {
      return std::nullopt;
    }
    const Int since = clock - session->open;
    const Int closing = since == session->length ? 1 : 0;
    return (since - closing) % period.nanos + closing;
  }

  MaybeInt day(Int clock) const {
    if (!has_sessions()) {
      return floor_div(clock, nanos_per_day);
    }
    const std::optional<Session> session = session_at(clock);
    return session ? MaybeInt(session->day) : std::nullopt;
  }

  MaybeInt if_open(Int date) const {
    return std::ranges::binary_search(*calendar, date, {}, &Session::day) ? MaybeInt(date)
                                                                          : std::nullopt;
  }
};

// The latest instant at which the zone's clock showed, or jumped over, the start of a period.
MaybeInt start_in_zone(const Grid& grid, ZoneOffsets& offsets, Int instant) {
  const Int offset = offsets.at(instant);
  const MaybeInt age = grid.age(instant + offset);
  if (!age) {
    return age;
  }
  const Int start = instant - *age;
  const Int earlier_offset = offsets.at(start);
  if (earlier_offset == offset) {
    return start;
  }
  const Int change = offsets.change_between(start, instant);
  const Int on_earlier_clock = start + offset - earlier_offset;
  return on_earlier_clock >= change
             ? change
             : start_in_zone(grid, offsets, change - 1).value_or(on_earlier_clock);
}

// Times within days of the ends of their range are faults.
constexpr Int time_limit = std::numeric_limits<Int>::max() - 3 * nanos_per_day;

// `start_of` gives nothing for a null.
template <class StartOf>
Column tabulate_starts(Type type, const Column& times, const std::string& overflow, Faults& faults,
                       StartOf start_of) {
  Column out = Storage::uninitialized(type, times.size());
  const std::span<Int> starts = out.ints();
  const Int* values = values_of<Int>(times);
  for (std::size_t row = 0; row < starts.size(); ++row) {
    if (values[row] > time_limit || values[row] < -time_limit) {
      starts[row] = add_fault(faults, row, overflow);
    } else if (const MaybeInt start = start_of(values[row])) {
      starts[row] = *start;
    } else {
      out.set_null(row);
    }
  }
  return out;
}

// Times mostly come in order, so all rows up to the end of a period share one division.
Column starts_on_one_clock(const Grid& grid, const Column& times, const std::string& overflow,
                           Faults& faults) {
  Column out = Storage::uninitialized(times.type(), times.size());
  const std::span<Int> starts = out.ints();
  const Int* values = values_of<Int>(times);
  for (std::size_t row = 0; row < starts.size();) {
    const Int time = values[row];
    if (time > time_limit || time < -time_limit) {
      starts[row] = add_fault(faults, row, overflow);
      ++row;
    } else if (const MaybeInt age = grid.age(time)) {
      const Int start = time - *age;
      const std::optional<Session> session =
          grid.has_sessions() ? grid.session_at(time) : std::nullopt;
      const Int end =
          std::min(start + grid.period.nanos,
                   session ? std::min(session->open + session->length, time_limit) : time_limit);
      const Int shown = times.type() == Type::Time && start < 0 ? start + nanos_per_day : start;
      do {
        starts[row++] = shown;
      } while (row < starts.size() && values[row] >= std::max(start, -time_limit) &&
               values[row] < end);
    } else {
      out.set_null(row++);
    }
  }
  return out;
}

ExprPtr bucket_by_days(Call& call, const Grid& grid, std::optional<absl::TimeZone> zone) {
  ExprPtr day;
  if (zone || grid.has_sessions()) {
    day = call.make(Type::Date, [=, overflow = overflow_in(call, Type::Date)](const Batch& in,
                                                                              Faults& faults) {
      ZoneOffsets offsets(zone.value_or(absl::UTCTimeZone()));
      return tabulate_starts(
          Type::Date, in[0], overflow, faults, [&, is_date = in[0].type() == Type::Date](Int time) {
            return is_date ? grid.if_open(time) : grid.day(time + offsets.at(time));
          });
    });
  } else {
    call.cast(0, Type::Date);
    day = call.arguments()[0];
  }
  const Call cut = call.with({day});
  return cut.make(Type::Date, [period = grid.period, overflow = overflow_in(cut, Type::Date)](
                                  const Batch& in, Faults& faults) {
    // Days mostly come in order, and so lie in the period of the one before.
    const Int least_days =
        period.months != 0 ? 28 * std::min<Int>(period.months, 12) : period.nanos / nanos_per_day;
    Int first = 0;
    Int end = 0;
    return tabulate(Type::Date, in.rows(), [&, days = values_of<Int>(in[0])](std::size_t row) {
      if (days[row] < first || days[row] >= end) {
        first = first_day_of_period(days[row], period);
        end = std::max(first < first_day ? first : first + least_days, days[row] + 1);
      }
      return first < first_day ? add_fault(faults, row, overflow) : first;
    });
  });
}

ExprPtr bucket_below_a_day(const Call& call, const Grid& grid, std::optional<absl::TimeZone> zone) {
  const Type type = call.type(0);
  return call.make(type, [=, overflow = overflow_in(call, type)](const Batch& in, Faults& faults) {
    if (zone) {
      ZoneOffsets offsets(*zone);
      return tabulate_starts(type, in[0], overflow, faults,
                             [&](Int time) { return start_in_zone(grid, offsets, time); });
    }
    return starts_on_one_clock(grid, in[0], overflow, faults);
  });
}

Period period_argument(Call& call) {
  const std::string_view text = call.constant(1, Type::Text).text(0);
  const auto period = parse_period(text);
  if (!period) {
    call.fail_at(1, in_quotes(text) + " is not a period",
                 "write a count from 1 and then ns, us, ms, s, m, h, d, w, mo or y, as in '5m'");
  }
  if (period->is_below_a_day()) {
    if (call.type(0) == Type::Date) {
      call.fail_at(1, "a date has no time of day to cut", "m is minutes, and mo is months");
    }
  } else if (call.type(0) == Type::Time) {
    call.fail_at(1, "a time of day needs a period below 1d");
  } else if (period->nanos % nanos_per_day != 0) {
    call.fail_at(1, "a period of more than a day must be whole days");
  }
  return *period;
}

void read_hours(Call& call, Grid& grid) {
  const std::string_view text = call.constant(3, Type::Text).text(0);
  grid.hours = parse_hours(text);
  if (grid.hours && call.type(0) == Type::Date) {
    call.fail_at(3, "a date has no hours");
  }
  if (grid.hours) {
    return;
  }
  if (text.find('-') > text.find(':') || std::ranges::count(text, '-') < 2) {
    call.fail_at(3, in_quotes(text) + " is not a range of hours", "write it like '09:30-16:00'");
  }
  if (call.type(0) == Type::Time) {
    call.fail_at(3, "a calendar needs dates, and these are times of day");
  }
  grid.calendar = std::make_shared<const std::vector<Session>>(parse_calendar(text));
}

ExprPtr define_bucket(Call& call) {
  call.expect_count(2, 4);
  const Type type = call.convert_to_temporal(0);
  const bool is_by_session =
      call.size() == 4 && type != Type::Date && call.constant(1, Type::Text).text(0) == "session";
  Grid grid{is_by_session ? Period{nanos_per_day} : period_argument(call)};
  const ExprPtr offset =
      call.size() > 2 && call.type(2) == Type::Int64 ? shared(call.arguments()[2]) : nullptr;
  std::optional<absl::TimeZone> zone;
  if (call.size() > 2 && call.type(2) != Type::Null) {
    zone = offset ? zone : zone_argument(call, 2);
    if (type != Type::Instant) {
      call.fail_at(2, "only an instant can be cut by a zone's clock");
    }
  }
  if (call.size() > 3) {
    read_hours(call, grid);
  }
  const ExprPtr time = call.arguments()[0];
  Call cut = call.with({offset ? shift_by_offset(call.with({time, offset})) : time});
  const bool is_below_a_day = is_by_session || grid.period.is_below_a_day();
  const ExprPtr start =
      is_below_a_day ? bucket_below_a_day(cut, grid, zone) : bucket_by_days(cut, grid, zone);
  return shaped(offset && is_below_a_day ? shift_by_offset(call.with({start, offset})) : start,
                zone || offset || grid.has_sessions() ? Expr::Shape::Other : Expr::Shape::Rising);
}

}  // namespace

void add_bucket(Functions& functions) { functions["bucket"] = define_bucket; }

}  // namespace quern::detail
