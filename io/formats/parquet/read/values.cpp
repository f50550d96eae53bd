#include "formats/parquet/read/values.h"

#include <fmt/format.h>

#include "columns/calendar.h"
#include "common/typed_values.h"
#include "formats/parquet/kernels.h"
#include "formats/parquet/read/decimals.h"

namespace quern::detail::parquet {
namespace {

void refuse_value(const ValueType& type, std::string_view value, Column& out, std::size_t row,
                  Faults& faults) {
  out.set_null(row);
  faults.push_back(
      {static_cast<std::uint32_t>(row),
       fmt::format("column {}: {} {}", in_quotes(type.name), value, misfit_reason(type.type.type)),
       setting("relaxed") + " makes such values null"});
}

std::string integer_text(const ValueType& type, std::int64_t value) {
  if (type.is_unsigned) {
    return std::to_string(static_cast<std::uint64_t>(value));
  }
  if (has_day(type.type.type) && type.multiplier != 1) {
    const std::int64_t years = floor_div(value, 31'556'952 * nanos_per_second / type.multiplier);
    return fmt::format("a time near the year {}", 1970 + years);
  }
  return std::to_string(value);
}

void store_integers(const ValueType& type, const RawValues& raw, Column& out, Faults& faults) {
  const std::span<std::int64_t> values = out.ints();
  const auto [least, greatest] = widen_integers(raw.bytes, raw.width, type.is_unsigned, values);
  for (std::size_t row = 0; (least < type.least || greatest > type.greatest) && row < raw.count;
       ++row) {
    if (values[row] < type.least || values[row] > type.greatest) {
      refuse_value(type, integer_text(type, values[row]), out, row, faults);
    }
  }
  if (const std::int64_t multiplier = type.multiplier; multiplier != 1) {
    for (std::int64_t& value : values) {
      value *= multiplier;
    }
  }
}

// Nanoseconds, and then a Julian day.
void store_int96s(const ValueType& type, const RawValues& raw, Column& out, Faults& faults) {
  constexpr std::int64_t julian_1970 = 2'440'588;
  for (std::size_t row = 0; row < raw.count; ++row) {
    const char* bytes = raw[row].data();
    const std::int64_t day = bits_at<std::int32_t>(bytes + 8) - julian_1970;
    if (const auto value = to_timestamp(day, bits_at<std::int64_t>(bytes))) {
      out.ints()[row] = *value;
    } else {
      refuse_value(type,
                   fmt::format("a time near the year {}", 1970 + floor_div(400 * day, 146'097)),
                   out, row, faults);
    }
  }
}

void store_texts(const ValueType& type, const RawValues& raw, Column& out, Faults& faults) {
  for (std::size_t row = 0; row < raw.count; ++row) {
    if (!store_padded_text(raw[row], out, row)) {
      refuse_value(type, in_quotes(raw[row]), out, row, faults);
    }
  }
}

std::string uuid_text(std::string_view bytes) {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    text += fmt::format("{}{:02x}", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                        static_cast<unsigned char>(bytes[i]));
  }
  return text;
}

// Months, days and milliseconds, as ISO 8601 spells them.
std::string interval_text(std::string_view bytes) {
  const auto [months, days, millis] = bits_at<std::array<std::int32_t, 3>>(bytes.data());
  return fmt::format("P{}M{}DT{}S", months, days, millis / 1000.0);
}

Column own_column(const ValueType& type, const RawValues& raw, Faults& faults) {
  using Kind = ValueType::Kind;
  if (raw.count == 0 || type.kind == Kind::Null) {
    return Column(type.type.type, raw.count);
  }
  if (type.kind == Kind::Decimal) {
    return decimal_column(type, raw, faults);
  }
  Column out = Storage::uninitialized(type.type.type, raw.count);
  switch (type.kind) {
    case Kind::Integer: store_integers(type, raw, out, faults); break;
    case Kind::Int96: store_int96s(type, raw, out, faults); break;
    case Kind::Text: store_texts(type, raw, out, faults); break;
    case Kind::Float:
      if (widen_floats(raw.bytes, raw.width, out.floats())) {
        nan_to_null(out);
      }
      break;
    case Kind::Half:
      for (std::size_t row = 0; row < raw.count; ++row) {
        out.floats()[row] = half_value(bits_at<std::uint16_t>(raw[row].data()));
      }
      nan_to_null(out);
      break;
    default:
      for (std::size_t row = 0; row < raw.count; ++row) {
        Storage::cells(out)[row] = Storage::make_cell(
            out, (type.kind == Kind::Uuid ? uuid_text : interval_text)(raw[row]));
      }
  }
  return out;
}

}  // namespace

Column to_column(const ValueType& type, const RawValues& raw, Faults& faults) {
  Column own = own_column(type, raw, faults);
  if (!type.conversion) {
    return own;
  }
  return *evaluate(*type.conversion, Batch(raw.count, {share(std::move(own))}), faults);
}

}  // namespace quern::detail::parquet
