#include "formats/database/read_cell.h"

#include <fmt/format.h>

#include <cmath>

#include "columns/storage.h"
#include "columns/utf8.h"
#include "files/digits.h"
#include "formats/database/database.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"
#include "quern/error.h"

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

// A DECIMAL comes as text, and may have more digits than a float.
bool keeps_digits(std::string_view text, const Column& value) {
  return value.type() != Type::Float64 || text.size() <= float_digits ||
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

Fault misfit_of(const SqlCell& cell, const Field& field) {
  const std::string text = cell_text(cell);
  const std::string place = fmt::format("column {}: {}", in_quotes(field.name), in_quotes(text));
  if (!is_utf8(text)) {
    return {0, place + " is not UTF-8", setting("sql") + " can select it in hexadecimal"};
  }
  const std::string keeps = data_setting("type", field.name + "=text") + " keeps it";
  const bool is_long = significant_digits(text).size() > float_digits ||
                       std::abs(parse_float(text).value_or(0)) >= exact_below;
  const std::string_view type = type_name({field.type, field.bits});
  if (is_number(field.type) && field.bits == 64 && parse_float(text) && is_long) {
    return {
        0, fmt::format("{} has more digits than {} holds", place, type),
        fmt::format("{}, and {} rounds it", keeps, data_setting("type", field.name + "=float64"))};
  }
  return {0, fmt::format("{} is not of type {}", place, type), keeps};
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
  Fault fault = misfit_of(cell, field);
  if (field.type == Type::Null ||
      (wider != Type::Text && (wider != field.type || field.bits != 64))) {
    fault.retyping = {0, wider};
  }
  return fault;
}

std::string as_text(const SqlCell& cell, Type own, SqlFlavour flavour) {
  if (own == Type::Bool || is_temporal(own)) {
    if (Column value(own); append_value(cell, {"", own}, flavour, value) && !value.is_null(0)) {
      return value_text(value, 0);
    }
  }
  return cell_text(cell);
}

}  // namespace quern::detail
