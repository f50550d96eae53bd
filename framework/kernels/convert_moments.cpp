// A moment is cut into its date and its time, for the kernels of those.

#include <algorithm>
#include <iterator>

#include "columns/calendar.h"
#include "kernels/convert.h"

namespace quern::detail {
namespace {

constexpr std::uint32_t date_length = 10;
constexpr std::uint32_t shortest = 19;

// Takes Z or +HH:mm off the end of a field. Returns false if it has neither.
bool take_offset(const char* text, std::uint32_t& end, std::int64_t& offset) {
  if (text[end - 1] == 'Z') {
    end -= 1;
    offset = 0;
    return true;
  }
  end -= 6;
  const auto digit = [&](std::size_t i) { return static_cast<std::uint8_t>(text[end + i] - '0'); };
  const std::int64_t hours = digit(1) * 10 + digit(2);
  offset = (hours * 60 + digit(4) * 10 + digit(5)) * (text[end] == '-' ? -1 : 1) * nanos_per_minute;
  return (text[end] == '+' || text[end] == '-') && text[end + 3] == ':' && digit(2) <= 9 &&
         hours <= 14 && digit(4) <= 5 && digit(5) <= 9;
}

}  // namespace

void convert_moments(const Fields& fields, Type type, std::int64_t* out, RowList& declined) {
  const auto [text, begins, ends, count, unused_mark] = fields;
  Buffer room;
  room.append_zeros(count * (2 * sizeof(std::int64_t) + 3 * sizeof(std::uint32_t)));
  auto* const days = room.as<std::int64_t>();
  auto* const offsets = days + count;
  auto* const date_ends = reinterpret_cast<std::uint32_t*>(offsets + count);
  auto* const time_begins = date_ends + count;
  auto* const time_ends = time_begins + count;
  const bool is_instant = type == Type::Instant;
  for (std::size_t i = 0; i < count; ++i) {
    std::uint32_t end = ends[i];
    const char between = text[begins[i] + date_length];

    const bool fits = end - begins[i] >= shortest && (between == ' ' || between == 'T') &&
                      (!is_instant || take_offset(text, end, offsets[i]));
    // Empty parts are declined.
    date_ends[i] = begins[i] + (fits ? date_length : 0);
    time_begins[i] = begins[i] + (fits ? date_length + 1 : 0);
    time_ends[i] = fits ? end : begins[i];
  }
  RowList bad;
  convert_dates({text, begins, date_ends, count}, days, bad);
  convert_times({text, time_begins, time_ends, count}, out, bad);
  constexpr std::int64_t first = to_days({1678, 1, 1});
  constexpr std::int64_t last = to_days({2261, 12, 31});
  for (std::uint32_t i = 0; i < count; ++i) {
    if (days[i] < first || days[i] > last) [[unlikely]] {
      bad.push_back(i);
    } else {
      // Unsigned, since a declined time may be any number.
      out[i] = static_cast<std::int64_t>(static_cast<std::uint64_t>(out[i]) +
                                         static_cast<std::uint64_t>(days[i] * nanos_per_day) -
                                         static_cast<std::uint64_t>(offsets[i]));
    }
  }
  std::ranges::sort(bad);
  std::ranges::unique_copy(bad, std::back_inserter(declined));
}

void convert_offsets(const Fields& fields, std::int64_t* out, RowList& declined) {
  const auto [text, begins, ends, count, unused_mark] = fields;
  for (std::uint32_t i = 0; i < count; ++i) {
    std::uint32_t end = ends[i];
    std::int64_t nanos = 0;
    if (end - begins[i] <= shortest || !take_offset(text, end, nanos)) [[unlikely]] {
      declined.push_back(i);
    }
    out[i] = nanos / nanos_per_second;
  }
}

void convert_midnights(const Fields& fields, std::int64_t* out, RowList& declined) {
  RowList bad;
  convert_moments(fields, Type::Instant, out, bad);
  auto next_bad = bad.begin();
  for (std::uint32_t i = 0; i < fields.count; ++i) {
    std::uint32_t end = fields.ends[i];
    std::int64_t offset = 0;
    const bool is_bad = next_bad != bad.end() && *next_bad == i;
    next_bad += is_bad ? 1 : 0;
    if (is_bad || !take_offset(fields.text, end, offset) ||
        (out[i] + offset) % nanos_per_day != 0) {
      declined.push_back(i);
    } else {
      out[i] = (out[i] + offset) / nanos_per_day;
    }
  }
}

}  // namespace quern::detail
