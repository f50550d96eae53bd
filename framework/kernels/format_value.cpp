#include "kernels/format_value.h"

#include <fmt/compile.h>

#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "columns/calendar.h"
#include "columns/storage.h"
#include "kernels/format_vector.h"
#include "kernels/parse_value.h"
#include "kernels/shortest_decimal.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t ascii_zeros = 0x3030'3030'3030'3030;
constexpr std::uint64_t eight_digits = 100'000'000;

// The 8 digits of a value under 10^8, a byte each, in the order of writing.
std::uint64_t spread_digits(std::uint64_t value) {
  const std::uint64_t fours = value / 10'000 | (value % 10'000) << 32;
  const std::uint64_t hundreds = (fours * 10'486 >> 20) & 0x7F'0000'007F;
  const std::uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (pairs * 103 >> 10) & 0x000F'000F'000F'000F;
  return tens | (pairs - 10 * tens) << 8;
}

char* write_word(char* out, std::uint64_t digits, int length) {
  digits += ascii_zeros;
  std::memcpy(out, &digits, sizeof digits);
  return out + length;
}

inline char* write_small(char* out, std::uint64_t value) {
  const std::uint64_t digits = spread_digits(value);
  const int zeros = std::countr_zero(digits | std::uint64_t{1} << 56) / 8;
  return write_word(out, digits >> (8 * zeros), 8 - zeros);
}

// A point and 8 decimals less their trailing zeros; nothing for 0.
inline char* write_decimals(char* out, std::uint64_t value) {
  const std::uint64_t digits = spread_digits(value);
  *out = '.';
  return write_word(out + (value != 0 ? 1 : 0), digits, 8 - std::countl_zero(digits) / 8);
}

char* write_pair(char* out, std::uint32_t value) {
  out[0] = static_cast<char>('0' + value / 10);
  out[1] = static_cast<char>('0' + value % 10);
  return out + 2;
}

inline char* format_int(char* out, std::uint64_t bits) {
  return bits < eight_digits
             ? write_small(out, bits)
             : fmt::format_to(out, FMT_COMPILE("{}"), static_cast<std::int64_t>(bits));
}

// Rounded. If that decimal reads back as `size`, it is the shortest that does: no two decimals of
// up to 15 digits share a double.
inline double ten_thousandths(double size) { return (size * 1e4 + 0x1p52) - 0x1p52; }

// Up to 4 digits on each side of the point, as most prices have, fit in one word.
inline char* write_short_decimal(char* out, std::uint64_t units) {
  const std::uint64_t digits = spread_digits(units);
  const int zeros = std::countr_zero(digits | 1U << 24) / 8;
  out = write_word(out, digits >> (8 * zeros), 4 - zeros);
  const std::uint64_t decimals = digits >> 32;
  *out = '.';
  return write_word(out + (decimals != 0 ? 1 : 0), decimals,
                    7 - std::countl_zero(decimals << 8 | 1) / 8);
}

// For up to 7 digits before the point. All digits go one place to the right, where the decimals
// belong, and then the first word is written again with room for the point.
[[gnu::always_inline]] inline char* write_decimal(char* out, ShortestDecimal decimal) {
  const std::uint64_t upper = decimal.digits / eight_digits;
  const std::uint64_t first = upper / eight_digits;
  const std::uint64_t middle = spread_digits(upper - first * eight_digits);
  const std::uint64_t last = spread_digits(decimal.digits - upper * eight_digits);
  const int zeros = std::max(decimal.decimals - 16, 0);  // in front, as in 0.01
  const int whole = 17 - decimal.decimals + zeros;
  const int length =
      zeros + 17 - (std::countl_zero(last) + (last == 0 ? std::countl_zero(middle) : 0)) / 8;
  write_word(write_word(write_word(out + zeros + 1, first, 1), middle, 8), last, 8);
  const std::uint64_t start = (first | middle << 8) << (8 * zeros);
  const std::uint64_t of_whole = (std::uint64_t{1} << (8 * whole)) - 1;
  write_word(out, (start & of_whole) | (start & ~of_whole) << 8, 0);
  out[whole] = '.';
  return out + (length > whole ? length + 1 : whole);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"  // g++ 15 raises it falsely inside fmt.
[[gnu::noinline]] char* format_any_float(char* out, std::uint64_t bits) {
  return fmt::format_to(out, FMT_COMPILE("{}"), std::bit_cast<double>(bits));
}
#pragma GCC diagnostic pop

char* format_float(char* out, std::uint64_t bits) {
  const double size = std::fabs(std::bit_cast<double>(bits));
  *out = '-';
  char* const digits = out + (bits >> 63);
  if (const double units = ten_thousandths(size); size < 1e4 && units / 1e4 == size) {
    return write_short_decimal(digits,
                               static_cast<std::uint64_t>(static_cast<std::int64_t>(units)));
  }
  // Below 1e-4 fmt uses an exponent.
  return size >= 1e-4 && size < 1e7 && bits << 12 != 0
             ? write_decimal(digits, shortest_decimal(size))
             : format_any_float(out, bits);
}

char* format_bool(char* out, std::uint64_t bits) {
  const std::string_view text = bits != 0 ? "true" : "false";
  return out + text.copy(out, text.size());
}

inline char* format_date(char* out, std::uint64_t bits) {
  const CivilDate date = to_civil(static_cast<std::int64_t>(bits));
  const std::uint64_t digits = spread_digits(date.year * 10'000 + date.month * 100 + date.day);
  write_word(out, digits, 0);
  write_word(out + 5, digits >> 32, 0);
  out[4] = '-';
  out[7] = '-';
  return write_word(out + 8, digits >> 48, 2);
}

char* format_time(char* out, std::uint64_t nanos) {
  const auto seconds = static_cast<std::uint32_t>(nanos / nanos_per_second);
  const std::uint64_t fraction = nanos % nanos_per_second;
  out = write_pair(out, seconds / 3600);
  *out++ = ':';
  out = write_pair(out, seconds / 60 % 60);
  *out++ = ':';
  out = write_pair(out, seconds % 60);
  char* end = write_decimals(out, fraction / 10);
  if (fraction % 10 == 0) {
    return end;
  }
  *out = '.';
  return write_word(write_word(out + 1, spread_digits(fraction / 10), 8), fraction % 10, 1);
}

char* format_moment(char* out, std::uint64_t bits, char separator) {
  const auto nanos = static_cast<std::int64_t>(bits);
  out = format_date(out, static_cast<std::uint64_t>(floor_div(nanos, nanos_per_day)));
  *out++ = separator;
  return format_time(out, static_cast<std::uint64_t>(floor_mod(nanos, nanos_per_day)));
}

char* format_timestamp(char* out, std::uint64_t bits) { return format_moment(out, bits, ' '); }

char* format_instant(char* out, std::uint64_t bits) {
  out = format_moment(out, bits, 'T');
  *out = 'Z';
  return out + 1;
}

template <Formatter format>
void format_each(std::span<const std::uint64_t> values, ValueText* out) {
  for (const std::uint64_t bits : values) {
    char* const begin = out->bytes.data();
    out->size = static_cast<std::uint8_t>(format(begin, bits) - begin);
    ++out;
  }
}

bool come_in_runs(std::span<const std::uint64_t> values) {
  const std::size_t too_many = values.size() / 12;
  std::size_t runs = 1;
  for (std::size_t i = 1; i < values.size() && runs < too_many; ++i) {
    runs += values[i] != values[i - 1] ? 1U : 0U;
  }
  return runs < too_many;
}

void format_runs(Formatter format, std::span<const std::uint64_t> values, ValueText* out) {
  ValueText text = {};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i == 0 || values[i] != values[i - 1]) {
      text.size =
          static_cast<std::uint8_t>(format(text.bytes.data(), values[i]) - text.bytes.data());
    }
    out[i] = text;
  }
}

}  // namespace

Formatter formatter_for(Type type) {
  switch (type) {
    case Type::Bool: return format_bool;
    case Type::Float64: return format_float;
    case Type::Date: return format_date;
    case Type::Time: return format_time;
    case Type::Timestamp: return format_timestamp;
    case Type::Instant: return format_instant;
    default: return format_int;
  }
}

void format_values(Type type, std::span<const std::uint64_t> values, ValueText* out) {
  if (come_in_runs(values)) {
    format_runs(formatter_for(type), values, out);
    return;
  }
  if (const Spelt spelt = format_in_vectors(type, values, out); spelt != Spelt::None) {
    for (std::size_t i = 0; spelt == Spelt::Some && i < values.size(); ++i) {
      if (out[i].size == 0) {
        (type == Type::Int64 ? format_each<format_int>
                             : format_each<format_any_float>)(values.subspan(i, 1), out + i);
      }
    }
    return;
  }
  switch (type) {
    case Type::Bool: return format_each<format_bool>(values, out);
    case Type::Float64: return format_each<format_float>(values, out);
    case Type::Date: return format_each<format_date>(values, out);
    case Type::Time: return format_each<format_time>(values, out);
    case Type::Timestamp: return format_each<format_timestamp>(values, out);
    case Type::Instant: return format_each<format_instant>(values, out);
    default: return format_each<format_int>(values, out);
  }
}

Column as_float32_prints(Column values) {
  std::array<char, format_room> text{};
  for (double& value : values.floats()) {
    const char* end = fmt::format_to(text.data(), FMT_COMPILE("{}"), static_cast<float>(value));
    value = parse_float({text.data(), end}).value_or(value);
  }
  return values;
}

std::string value_text(const Column& column, std::size_t row) {
  if (column.is_null(row)) {
    return {};
  }
  if (column.type() == Type::Text) {
    return std::string(column.text(row));
  }
  std::array<char, format_room> text{};
  return {text.data(), formatter_for(column.type())(text.data(), Storage::words(column)[row])};
}

}  // namespace quern::detail
