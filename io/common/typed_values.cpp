#include "common/typed_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "columns/rows.h"
#include "common/input_settings.h"
#include "files/digits.h"
#include "kernels/parse_value.h"
#include "kernels/time/zone.h"

namespace quern::detail {
namespace {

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

std::optional<absl::TimeZone> zone_named(std::string_view name) {
  const std::string_view offset = name.substr(name.starts_with("UTC") ? 3 : 0);
  if (offset.empty()) {
    return absl::UTCTimeZone();
  }
  if (const auto nanos =
          offset[0] == '+' || offset[0] == '-' ? parse_time(offset.substr(1)) : std::nullopt) {
    return absl::FixedTimeZone(static_cast<int>(*nanos / nanos_per_second) *
                               (offset[0] == '-' ? -1 : 1));
  }
  return load_zone(name);
}

}  // namespace

double half_value(std::uint16_t bits) {
  const int exponent = bits >> 10 & 0x1F;
  const int fraction = bits & 0x3FF;
  const double size = exponent == 0x1F ? (fraction == 0 ? HUGE_VAL : std::nan(""))
                      : exponent == 0  ? std::ldexp(fraction, -24)
                                       : std::ldexp(fraction + 0x400, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

std::string_view misfit_reason(Type type) {
  switch (type) {
    case Type::Text: return "is not UTF-8";
    case Type::Bool: return "is neither true nor false";
    case Type::Int64: return "does not fit int64";
    case Type::Date: return "days from 1970 lie outside the years 1 to 9999";
    case Type::Time: return "is no time of day";
    default: return "lies outside the years 1677 to 2262";
  }
}

DecimalReader::DecimalReader(std::string name, Type type, int scale, bool must_be_exact)
    : name_(std::move(name)),
      type_(type),
      scale_(static_cast<std::size_t>(scale)),
      must_be_exact_(must_be_exact) {
  constexpr int last_exact_power = 22;
  divisor_ = type == Type::Float64 && scale <= last_exact_power ? 1 : 0;
  for (int power = 0; divisor_ != 0 && power < scale; ++power) {
    divisor_ *= 10;
  }
}

void DecimalReader::store(std::string_view bytes, Column& out, std::uint32_t row,
                          Faults& faults) const {
  std::int64_t whole = !bytes.empty() && static_cast<signed char>(bytes[0]) < 0 ? -1 : 0;
  for (const char byte : bytes) {
    if (__builtin_mul_overflow(whole, 256, &whole)) {
      store_digits(digits_of_large(std::string(bytes)), out, row, faults);
      return;
    }
    whole |= static_cast<unsigned char>(byte);
  }
  store(whole, out, row, faults);
}

void DecimalReader::store_digits(std::string digits, Column& out, std::uint32_t row,
                                 Faults& faults) const {
  const std::string text = with_point(std::move(digits), scale_);
  if (type_ == Type::Text) {
    Storage::cells(out)[row] = Storage::make_cell(out, text);
    return;
  }
  const std::optional<double> value = type_ == Type::Float64 ? parse_float(text) : std::nullopt;
  if (value && (!must_be_exact_ || has_digits_of(*value, text))) {
    out.floats()[row] = *value;
    return;
  }
  out.set_null(row);
  faults.push_back(value ? rounding_fault(name_, text)
                         : Fault{0,
                                 fmt::format("column {}: {} does not fit {}", in_quotes(name_),
                                             text, type_name(type_)),
                                 "add " + data_setting("type", name_ + "=float64") + " or " +
                                     data_setting("type", name_ + "=text")});
  faults.back().row = row;
}

Column zone_offsets(const std::string& zone, const Column& instants) {
  const std::optional<absl::TimeZone> found = zone_named(zone);
  if (!found) {
    throw Error(
        "the times are of the zone " + in_quotes(zone) + ", which this machine does not know",
        "install tzdata, or name another zone");
  }
  ZoneOffsets offsets(*found);
  Column seconds(Type::Int64, instants.size());
  std::ranges::transform(instants.ints(), seconds.ints().begin(), [&](std::int64_t instant) {
    return offsets.at(instant) / nanos_per_second;
  });
  add_nulls(seconds, instants);
  return seconds;
}

Error nested_column(const std::string& name) {
  return Error("the column " + in_quotes(name) +
                   " is a list, a map or a struct, and quern reads only flat ones",
               "leave it out, as * exclude (NAME) does, or flatten it first");
}

}  // namespace quern::detail
