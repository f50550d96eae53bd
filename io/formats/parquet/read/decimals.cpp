#include "formats/parquet/read/decimals.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "columns/long_text.h"
#include "columns/storage.h"
#include "common/input_settings.h"
#include "files/digits.h"
#include "formats/parquet/kernels.h"
#include "kernels/parse_value.h"
#include "kernels/planes.h"

namespace quern::detail::parquet {
namespace {

// Bytes are big-endian, and in two's complement.
std::optional<std::int64_t> unscaled(std::string_view bytes, bool is_integer) {
  if (is_integer) {
    return bytes.size() == 4 ? bits_at<std::int32_t>(bytes.data())
                             : bits_at<std::int64_t>(bytes.data());
  }
  std::int64_t value = !bytes.empty() && static_cast<signed char>(bytes[0]) < 0 ? -1 : 0;
  for (const char byte : bytes) {
    if (__builtin_mul_overflow(value, 256, &value)) {
      return std::nullopt;
    }
    value |= static_cast<unsigned char>(byte);
  }
  return value;
}

std::string digits_of_large(std::string bytes) {
  const bool is_negative = static_cast<signed char>(bytes[0]) < 0;
  unsigned carry = 1;
  for (auto byte = bytes.rbegin(); is_negative && byte != bytes.rend(); ++byte, carry >>= 8) {
    carry += static_cast<unsigned char>(~*byte);
    *byte = static_cast<char>(carry);
  }
  std::string digits;
  while (!bytes.erase(0, bytes.find_first_not_of('\0')).empty()) {
    unsigned rest = 0;
    for (char& byte : bytes) {
      rest = rest << 8 | static_cast<unsigned char>(byte);
      byte = static_cast<char>(rest / 10);
      rest %= 10;
    }
    digits += static_cast<char>('0' + rest);
  }
  return (is_negative ? "-" : "") + std::string(digits.rbegin(), digits.rend());
}

std::string with_point(std::string digits, std::size_t scale) {
  const std::size_t first = digits[0] == '-' ? 1 : 0;
  digits.insert(first, scale + 1 - std::min(scale + 1, digits.size() - first), '0');
  return scale == 0 ? digits : digits.insert(digits.size() - scale, ".");
}

std::optional<Fault> store_digits(const ValueType& type, const std::string& text, Column& out,
                                  std::size_t row) {
  if (out.type() == Type::Text) {
    Storage::cells(out)[row] = Storage::make_cell(out, text);
    return std::nullopt;
  }
  const std::optional<double> value =
      out.type() == Type::Float64 ? parse_float(text) : std::nullopt;
  if (!value) {
    return Fault{0,
                 fmt::format("column {}: {} does not fit {}", in_quotes(type.name), text,
                             type_name(type.type)),
                 "add " + data_setting("type", type.name + "=float64") + " or " +
                     data_setting("type", type.name + "=text")};
  }
  out.floats()[row] = *value;
  return type.must_be_exact && !has_digits_of(*value, text)
             ? std::optional(rounding_fault(type.name, text))
             : std::nullopt;
}

}  // namespace

Column decimal_column(const ValueType& type, const RawValues& raw, Faults& faults) {
  // The quotient of two exact floats is the nearest. A float holds 15 digits, and powers to 10^22.
  constexpr std::int64_t exact_limit = 1'000'000'000'000'000;
  constexpr std::size_t longest = 512;
  const bool is_divided = type.type == Type::Float64 && type.scale <= 22;
  const bool is_integer = type.physical == Physical::Int32 || type.physical == Physical::Int64;
  double divisor = 1;
  for (int power = 0; is_divided && power < type.scale; ++power) {
    divisor *= 10;
  }
  Column out = Storage::uninitialized(type.type.type, raw.count);
  std::uint64_t* words = Storage::words(out);
  if (is_integer && is_divided && raw.texts == nullptr && raw.count != 0) {
    const std::span wholes(reinterpret_cast<std::int64_t*>(words), raw.count);
    if (const auto [least, greatest] = widen_integers(raw.bytes, raw.width, false, wholes);
        least > -exact_limit && greatest < exact_limit) {
      unscale_decimals(wholes, divisor);
      return out;
    }
  }
  for (std::uint32_t row = 0; row < raw.count; ++row) {
    const std::optional<std::int64_t> whole = unscaled(raw[row], is_integer);
    if (whole && is_divided && -exact_limit < *whole && *whole < exact_limit) {
      words[row] = std::bit_cast<std::uint64_t>(static_cast<double>(*whole) / divisor);
    } else if (whole && type.type == Type::Int64) {
      words[row] = static_cast<std::uint64_t>(*whole);
    } else if (raw[row].size() > longest) {
      throw damaged("a decimal has more than 512 bytes");
    } else if (std::optional<Fault> fault =
                   store_digits(type,
                                with_point(whole ? std::to_string(*whole)
                                                 : digits_of_large(std::string(raw[row])),
                                           static_cast<std::size_t>(type.scale)),
                                out, row)) {
      out.set_null(row);
      faults.emplace_back(std::move(*fault)).row = row;
    }
  }
  return out;
}

}  // namespace quern::detail::parquet
