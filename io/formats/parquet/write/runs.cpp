#include "formats/parquet/write/runs.h"

#include <algorithm>
#include <cstring>

#include "columns/wire.h"

namespace quern::detail::parquet {
namespace {

void append_packed_run(RowSpan numbers, unsigned width, std::string& out) {
  if (!numbers.empty()) {
    put_varint(out, (numbers.size() + 7) / 8 << 1 | 1);
    append_packed(numbers, width, out);
  }
}

}  // namespace

void append_packed(RowSpan numbers, unsigned width, std::string& out) {
  const std::size_t end = out.size() + (numbers.size() + 7) / 8 * width;
  const std::size_t start = out.size();
  out.resize(end + sizeof(std::uint64_t));
  char* next = &out[start];
  std::uint64_t pending = 0;
  unsigned bits = 0;
  const auto append = [&](std::uint64_t value, unsigned its_width) {
    pending |= value << bits;
    bits += its_width;
    std::memcpy(next, &pending, sizeof pending);
    next += bits / 8;
    pending >>= bits & ~7U;
    bits %= 8;
  };
  const auto two_at = [&](std::size_t i) {
    return numbers[i] | std::uint64_t{numbers[i + 1]} << width;
  };
  std::size_t i = 0;
  for (; width <= 14 && i + 4 <= numbers.size(); i += 4) {  // as many at once as fit 56 bits
    append(two_at(i) | two_at(i + 2) << 2 * width, 4 * width);
  }
  for (; width <= 28 && i + 2 <= numbers.size(); i += 2) {
    append(two_at(i), 2 * width);
  }
  for (; i < numbers.size(); ++i) {
    append(numbers[i], width);
  }
  out.resize(end);
}

void append_repeats(std::uint32_t value, std::size_t count, unsigned width, std::string& out) {
  put_varint(out, count << 1);
  out.append(reinterpret_cast<const char*>(&value), (width + 7) / 8);
}

// Only the last packed run may end within a group, so a repeat starts at a group's start.
void append_runs(RowSpan numbers, unsigned width, std::string& out) {
  const std::size_t least_repeats = std::max(8U, 64 / width);
  std::size_t done = 0;
  for (std::size_t at = 0; at < numbers.size();) {
    const std::uint32_t value = numbers[at];
    std::size_t end = at + 1;
    if (at + 8 > numbers.size() || numbers[at + 7] == value) {
      while (end < numbers.size() && numbers[end] == value) {
        ++end;
      }
    }
    if (end - at < least_repeats) {
      at += 8;
      continue;
    }
    append_packed_run(numbers.subspan(done, at - done), width, out);
    append_repeats(value, end - at, width, out);
    done = at = end;
  }
  append_packed_run(numbers.subspan(done), width, out);
}

}  // namespace quern::detail::parquet
