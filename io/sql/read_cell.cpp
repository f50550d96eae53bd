#include "sql/read_cell.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "columns/storage.h"
#include "columns/utf8.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"
#include "quern/error.h"
#include "sql/database.h"

namespace quern::detail {
namespace {

constexpr double exact_below = 0x1p53;

// These return false if the value is not one of the column's.
bool append_real(double value, const Field& field, Column& out) {
  if (std::isnan(value)) {
    out.append_null();
  } else if (field.type == Type::Float64 && StoredType(field.type, field.bits).holds(value)) {
    out.append_float(field.bits == 32 ? static_cast<float>(value) : value);
  } else {
    return false;
  }
  return true;
}

bool append_integer(std::int64_t value, const Field& field, Column& out) {
  if (field.type == Type::Float64) {
    return std::abs(static_cast<double>(value)) < exact_below &&
           append_real(static_cast<double>(value), field, out);
  }
  const bool fits = field.type == Type::Bool ? value == 0 || value == 1
                                             : field.type == Type::Int64 &&
                                                   StoredType(field.type, field.bits).holds(value);
  if (fits) {
    out.append_int(value);
  }
  return fits;
}

// Of a decimal, less the zeros at both ends and any exponent.
std::string significant_digits(std::string_view text) {
  std::string digits;
  std::ranges::copy_if(text.substr(0, text.find_first_of("eE")), std::back_inserter(digits),
                       [](char c) { return c >= '0' && c <= '9'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

// A DECIMAL comes as text, and may have more digits than a float.
bool keeps_digits(std::string_view text, const Column& value) {
  constexpr std::size_t always_kept = 15;
  return value.type() != Type::Float64 || text.size() <= always_kept ||
         significant_digits(text) == significant_digits(value_text(value, 0));
}

bool append_spelt(std::string_view text, const Field& field, SqlFlavour flavour, Column& out) {
  if (field.type == Type::Null) {
    return false;
  }
  if (const auto integer =
          holds_ints(field.type) && !is_temporal(field.type) ? parse_integer(text) : std::nullopt) {
    return append_integer(*integer, field, out);
  }
  // A server's session is on UTC, and it does not say so.
  const bool lacks_zone = field.type == Type::Instant && flavour != SqlFlavour::Sqlite &&
                          type_of_value(text) == Type::Timestamp;
  Column value(lacks_zone ? Type::Timestamp : field.type, 1);
  const bool is_read = parse_into(value, 0, text) && keeps_digits(text, value);
  if (is_read) {
    out.append(Storage::retyped(std::move(value), field.type), 0, 1);
  }
  return is_read;
}

bool append_value(const SqlCell& cell, const Field& field, SqlFlavour flavour, Column& out) {
  const auto* text = std::get_if<std::string_view>(&cell);
  if (cell.index() == 0) {
    out.append_null();
    return true;
  }
  if (field.type == Type::Text && (text == nullptr || is_utf8(*text))) {
    out.append_text(text != nullptr ? *text : std::string_view(cell_text(cell)));
    return true;
  }
  if (text != nullptr) {
    return field.type != Type::Text && append_spelt(*text, field, flavour, out);
  }
  const auto* real = std::get_if<double>(&cell);
  return real != nullptr ? append_real(*real, field, out)
                         : append_integer(std::get<std::int64_t>(cell), field, out);
}

}  // namespace

Type type_of_cell(const SqlCell& cell, bool reads_text) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) {
    return reads_text ? type_of_value(*text) : Type::Text;
  }
  if (std::holds_alternative<double>(cell)) {
    return Type::Float64;
  }
  return cell.index() == 0 ? Type::Null : Type::Int64;
}

std::optional<Fault> append_cell(const SqlCell& cell, const Field& field, SqlFlavour flavour,
                                 Column& out) {
  if (append_value(cell, field, flavour, out)) {
    return std::nullopt;
  }
  out.append_null();
  const Type own = type_of_cell(cell, field.type != Type::Null);
  const Type wider = widest(field.type == Type::Bool ? Type::Int64 : field.type, own);
  Fault fault{
      0,
      fmt::format("column {}: {} is not {}", in_quotes(field.name), in_quotes(cell_text(cell)),
                  field.type == Type::Text
                      ? "UTF-8"
                      : fmt::format("of type {}", type_name({field.type, field.bits}))),
      own == Type::Float64 && field.type == own
          ? "it has more digits than that holds; with --sql, cast it as text or as a double"
          : "--sql can convert the column"};
  if (field.type == Type::Null ||
      (wider != Type::Text && (wider != field.type || field.bits != 64))) {
    fault.retyping = {0, wider};
  }
  return fault;
}

}  // namespace quern::detail
