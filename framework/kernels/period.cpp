#include "kernels/period.h"

#include <array>
#include <charconv>

#include "columns/calendar.h"

namespace quern::detail {
namespace {

struct Unit {
  std::string_view name;
  Period length;
};

constexpr auto units = std::to_array<Unit>({{"ns", {.nanos = 1}},
                                            {"us", {.nanos = 1'000}},
                                            {"ms", {.nanos = 1'000'000}},
                                            {"s", {.nanos = nanos_per_second}},
                                            {"m", {.nanos = nanos_per_minute}},
                                            {"h", {.nanos = nanos_per_hour}},
                                            {"d", {.nanos = nanos_per_day}},
                                            {"w", {.nanos = 7 * nanos_per_day}},
                                            {"mo", {.months = 1}},
                                            {"y", {.months = 12}}});

}  // namespace

std::optional<Period> parse_period(std::string_view text) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || count <= 0) {
    return std::nullopt;
  }
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  for (const Unit& unit : units) {
    Period period;
    if (unit.name == text && !__builtin_mul_overflow(count, unit.length.nanos, &period.nanos) &&
        !__builtin_mul_overflow(count, unit.length.months, &period.months)) {
      return period;
    }
  }
  return std::nullopt;
}

}  // namespace quern::detail
