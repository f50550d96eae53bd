#include "formats/parquet/read/value_type.h"

#include "columns/calendar.h"

namespace quern::detail::parquet {
namespace {

using TypeKind = ValueType::Kind;

LogicalType logical_type_of(const SchemaElement& element) {
  if (element.logical || !element.converted) {
    return element.logical.value_or(LogicalType());
  }
  const TimeType millis{true, {.millis = Empty()}};
  const TimeType micros{true, {.micros = Empty()}};
  switch (*element.converted) {
    case Converted::Decimal: return {.decimal = DecimalType{element.scale.value_or(0)}};
    case Converted::Date: return {.date = Empty()};
    case Converted::TimeMillis: return {.time = millis};
    case Converted::TimeMicros: return {.time = micros};
    case Converted::TimestampMillis: return {.timestamp = millis};
    case Converted::TimestampMicros: return {.timestamp = micros};
    case Converted::Uint8:
    case Converted::Uint16:
    case Converted::Uint32:
    case Converted::Uint64: return {.integer = IntType{.is_signed = false}};
    default: return {};
  }
}

void expect_fit(bool fits, const ValueType& type) {
  if (!fits) {
    throw damaged("the column " + in_quotes(type.name) + " has no possible type");
  }
}

void set_physical(const SchemaElement& element, ValueType& out) {
  const auto set = [&out](std::size_t width, TypeKind kind, StoredType type) {
    std::tie(out.width, out.kind, out.type) = std::tie(width, kind, type);
  };
  expect_fit(element.type.has_value(), out);
  switch (out.physical = element.type.value_or(Physical::Int32)) {
    case Physical::Boolean:
      std::tie(out.least, out.greatest) = std::pair(0, 1);
      return set(4, TypeKind::Integer, Type::Bool);
    case Physical::Int32: return set(4, TypeKind::Integer, Type::Int64);
    case Physical::Int64: return set(8, TypeKind::Integer, Type::Int64);
    case Physical::Int96: return set(12, TypeKind::Int96, Type::Timestamp);
    case Physical::Float: return set(4, TypeKind::Float, {Type::Float64, 32});
    case Physical::Double: return set(8, TypeKind::Float, Type::Float64);
    case Physical::Bytes: return set(0, TypeKind::Text, Type::Text);
    case Physical::FixedBytes:
      expect_fit(element.length > 0, out);
      return set(static_cast<std::size_t>(element.length.value_or(0)), TypeKind::Text, Type::Text);
  }
  expect_fit(false, out);
}

void set_time(const TimeType& time, bool has_day, ValueType& out) {
  expect_fit(out.type == Type::Int64 && (time.unit.millis || time.unit.micros || time.unit.nanos),
             out);
  out.type = !has_day ? Type::Time : time.is_utc ? Type::Instant : Type::Timestamp;
  out.multiplier = time.unit.millis ? 1'000'000 : time.unit.micros ? 1000 : 1;
  out.least = has_day ? out.least / out.multiplier : 0;
  out.greatest = (has_day ? out.greatest : nanos_per_day - 1) / out.multiplier;
}

}  // namespace

ValueType value_type_of(const SchemaElement& element) {
  constexpr int most_decimals = 1000;
  ValueType out{.name = element.name, .is_optional = element.repetition == Repetition::Optional};
  set_physical(element, out);
  const LogicalType logical = logical_type_of(element);
  const auto set_fixed = [&out](std::size_t width, TypeKind kind, StoredType type) {
    expect_fit(out.physical == Physical::FixedBytes && out.width == width, out);
    std::tie(out.kind, out.type) = std::tie(kind, type);
  };
  if (logical.null) {
    std::tie(out.kind, out.type) = std::pair(TypeKind::Null, Type::Null);
  } else if (logical.decimal) {
    out.scale = logical.decimal->scale;
    expect_fit((out.type == Type::Int64 || out.type == Type::Text) && out.scale >= 0 &&
                   out.scale <= most_decimals,
               out);
    out.kind = TypeKind::Decimal;
    out.type = out.scale == 0 ? Type::Int64 : Type::Float64;
  } else if (logical.date) {
    expect_fit(out.type == Type::Int64, out);
    std::tie(out.type, out.least, out.greatest) = std::tuple(Type::Date, first_day, last_day);
  } else if (logical.time) {
    set_time(*logical.time, false, out);
  } else if (logical.timestamp && out.physical != Physical::Int96) {
    set_time(*logical.timestamp, true, out);
  } else if (logical.integer && !logical.integer->is_signed) {
    expect_fit(out.type == Type::Int64, out);
    std::tie(out.is_unsigned, out.least) = std::pair(true, 0);
  } else if (logical.half) {
    set_fixed(2, TypeKind::Half, {Type::Float64, 32});
  } else if (logical.uuid) {
    set_fixed(16, TypeKind::Uuid, Type::Text);
  } else if (element.converted == Converted::Interval) {
    set_fixed(12, TypeKind::Interval, Type::Text);
  }
  return out;
}

}  // namespace quern::detail::parquet
