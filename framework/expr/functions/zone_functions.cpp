// Between instants and the clocks of the zones in the system's tz database.

#include <fmt/format.h>

#include <algorithm>

#include "columns/calendar.h"
#include "expr/functions/functions.h"
#include "expr/functions/zone_argument.h"
#include "expr/loops.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

std::optional<Int> shifted(Int nanos, Int seconds) {
  Int sum = 0;
  return __builtin_add_overflow(nanos, seconds * nanos_per_second, &sum) ? std::nullopt
                                                                         : std::optional(sum);
}

ExprPtr to_clock(const Call& call, absl::TimeZone zone) {
  const std::string overflow = overflow_in(call, Type::Timestamp);
  return call.make(Type::Timestamp, [zone, overflow](const Batch& in, Faults& faults) {
    ZoneOffsets offsets(zone);
    return tabulate(Type::Timestamp, in.rows(), [&, instants = in[0].ints()](std::size_t row) {
      Int clock = 0;
      return __builtin_add_overflow(instants[row], offsets.at(instants[row]), &clock)
                 ? add_fault(faults, row, overflow)
                 : clock;
    });
  });
}

// Of a time that the clock shows twice this takes the first. One that it skips is a fault.
ExprPtr from_clock(const Call& call, absl::TimeZone zone) {
  const std::string overflow = overflow_in(call, Type::Instant);
  return call.make(Type::Instant, [zone, overflow](const Batch& in, Faults& faults) {
    return tabulate(Type::Instant, in.rows(), [&, clock = in[0].ints()](std::size_t row) {
      const auto found = zone.At(
          civil_second(floor_div(clock[row], nanos_per_day), floor_mod(clock[row], nanos_per_day)));
      if (found.kind == absl::TimeZone::TimeInfo::SKIPPED) {
        return add_fault(
            faults, row,
            fmt::format("the clocks of {} skip {}", zone.name(), value_text(in[0], row)));
      }
      const auto instant = shifted(
          clock[row], absl::ToUnixSeconds(found.pre) - floor_div(clock[row], nanos_per_second));
      return instant ? *instant : add_fault(faults, row, overflow);
    });
  });
}

ExprPtr define_to_zone(Call& call) {
  call.expect_count(2);
  if (call.type(1) == Type::Null) {
    return call.arguments()[0];
  }
  if (call.convert_to_temporal(0) != Type::Instant) {
    call.convert(0, Type::Timestamp);
  }
  if (call.type(1) == Type::Int64) {
    return shift_by_offset(call);
  }
  const absl::TimeZone zone = zone_argument(call, 1);
  call.keep(1);
  return call.type(0) == Type::Instant ? to_clock(call, zone) : from_clock(call, zone);
}

// A Source that has the offsets offers them as a column, which the binder takes first.
ExprPtr define_utc_offset(Call& call) {
  call.expect_count(1);
  return constant_expr(Column(Type::Null, 1), call.written());
}

}  // namespace

ExprPtr shift_by_offset(const Call& call) {
  const bool is_to_clock = call.type(0) == Type::Instant;
  const Type type = is_to_clock ? Type::Timestamp : Type::Instant;
  return call.make(type, [=, overflow = overflow_in(call, type)](const Batch& in, Faults& faults) {
    constexpr Int day = nanos_per_day / nanos_per_second;
    return tabulate(type, in.rows(),
                    [&, times = in[0].ints(), offsets = in[1].ints()](std::size_t row) {
                      const Int offset = offsets[row];
                      if (offset <= -day || offset >= day) {
                        return add_fault(faults, row, "an offset from UTC must be less than a day");
                      }
                      const auto time = shifted(times[row], is_to_clock ? offset : -offset);
                      return time ? *time : add_fault(faults, row, overflow);
                    });
  });
}

absl::TimeZone zone_argument(Call& call, std::size_t i) {
  const std::string_view name = call.constant(i, Type::Text).text(0);
  const auto zone = load_zone(name);
  if (!zone) {
    call.fail_at(i, "there is no time zone " + in_quotes(name),
                 "use a name from the tz database (package tzdata), such as 'America/New_York'");
  }
  return *zone;
}

void add_zone_functions(Functions& functions) {
  functions["to_zone"] = define_to_zone;
  functions["utc_offset"] = define_utc_offset;
}

}  // namespace quern::detail
