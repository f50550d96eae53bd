// Between instants and the clocks of the zones in the system's tz database.

#include <fmt/format.h>

#include <algorithm>

#include "columns/calendar.h"
#include "expr/functions.h"
#include "expr/loops.h"
#include "expr/zone_argument.h"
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

// Abseil carries a large count of seconds into a date year by year, so it gets the fields instead.
absl::CivilSecond civil_second_of(Int nanos) {
  const CivilDate date = to_civil(floor_div(nanos, nanos_per_day));
  const Int second = floor_mod(nanos, nanos_per_day) / nanos_per_second;
  return absl::CivilSecond(date.year, date.month, date.day, second / 3600, second / 60 % 60,
                           second % 60);
}

// Of a time that the clock shows twice this takes the first. One that it skips is a fault.
ExprPtr from_clock(const Call& call, absl::TimeZone zone) {
  const std::string overflow = overflow_in(call, Type::Instant);
  return call.make(Type::Instant, [zone, overflow](const Batch& in, Faults& faults) {
    return tabulate(Type::Instant, in.rows(), [&, clock = in[0].ints()](std::size_t row) {
      const auto found = zone.At(civil_second_of(clock[row]));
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
  if (call.convert_to_temporal(0) != Type::Instant) {
    call.convert(0, Type::Timestamp);
  }
  const absl::TimeZone zone = zone_argument(call, 1);
  call.keep(1);
  return call.type(0) == Type::Instant ? to_clock(call, zone) : from_clock(call, zone);
}

}  // namespace

absl::TimeZone zone_argument(Call& call, std::size_t i) {
  const std::string_view name = call.constant(i, Type::Text).text(0);
  const auto zone = load_zone(name);
  if (!zone) {
    call.fail_at(i, "there is no time zone " + in_quotes(name),
                 "use a name from the tz database (package tzdata), such as 'America/New_York'");
  }
  return *zone;
}

void add_zone_functions(Functions& functions) { functions["to_zone"] = define_to_zone; }

}  // namespace quern::detail
