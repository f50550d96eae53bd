// Between instants and the clocks of the zones in the system's tz database.

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <algorithm>

#include "columns/calendar.h"
#include "expr/functions.h"
#include "expr/loops.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

// cctz opens any path that it is given, and "localtime" is the machine's own zone. In a zone's name
// every part starts with a capital, and there is no dot or colon.
bool is_zone_name(std::string_view name) {
  char before = '/';
  for (const char c : name) {
    const bool may_follow = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ||
                            std::string_view("_+-/").find(c) != std::string_view::npos;
    if ((c < 'A' || c > 'Z') && (before == '/' || !may_follow)) {
      return false;
    }
    before = c;
  }
  return before != '/';
}

cctz::time_zone zone_argument(Call& call) {
  const std::string name(call.constant(1, Type::Text).text(0));
  cctz::time_zone zone;
  if (!is_zone_name(name) || !cctz::load_time_zone(name, &zone)) {
    call.fail_at(1, "there is no time zone " + in_quotes(name),
                 "use a name from the tz database (package tzdata), such as 'America/New_York'");
  }
  call.keep(1);
  return zone;
}

std::optional<Int> shifted(Int nanos, Int seconds) {
  Int sum = 0;
  return __builtin_add_overflow(nanos, seconds * nanos_per_second, &sum) ? std::nullopt
                                                                         : std::optional(sum);
}

ExprPtr to_clock(const Call& call, cctz::time_zone zone) {
  return make_checked(call, Type::Timestamp, [zone](Int nanos) {
    const cctz::seconds since_epoch(floor_div(nanos, nanos_per_second));
    return shifted(nanos, zone.lookup(cctz::time_point<cctz::seconds>(since_epoch)).offset);
  });
}

// cctz carries a large count of seconds into a date year by year, so it gets the fields instead.
cctz::civil_second civil_second_of(Int nanos) {
  const CivilDate date = to_civil(floor_div(nanos, nanos_per_day));
  const Int second = floor_mod(nanos, nanos_per_day) / nanos_per_second;
  return cctz::civil_second(date.year, date.month, date.day, second / 3600, second / 60 % 60,
                            second % 60);
}

// Of a time that the clock shows twice this takes the first. One that it skips is a fault.
ExprPtr from_clock(const Call& call, cctz::time_zone zone) {
  const std::string overflow = overflow_in(call, Type::Instant);
  return call.make(Type::Instant, [zone, overflow](const Batch& in, Faults& faults) {
    return tabulate(Type::Instant, in.rows(), [&, clock = in[0].ints()](std::size_t row) {
      const auto found = zone.lookup(civil_second_of(clock[row]));
      if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) {
        return add_fault(
            faults, row,
            fmt::format("the clocks of {} skip {}", zone.name(), value_text(in[0], row)));
      }
      const auto instant = shifted(clock[row], found.pre.time_since_epoch().count() -
                                                   floor_div(clock[row], nanos_per_second));
      return instant ? *instant : add_fault(faults, row, overflow);
    });
  });
}

ExprPtr define_to_zone(Call& call) {
  call.expect_count(2);
  if (call.convert_to_temporal(0) == Type::Instant) {
    return to_clock(call, zone_argument(call));
  }
  call.convert(0, Type::Timestamp);
  return from_clock(call, zone_argument(call));
}

}  // namespace

void add_zone_functions(Functions& functions) { functions["to_zone"] = define_to_zone; }

}  // namespace quern::detail
