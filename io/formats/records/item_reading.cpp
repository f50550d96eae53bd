#include "formats/records/item_reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "columns/names.h"
#include "columns/utf8.h"
#include "expr/conversion.h"
#include "expr/loops.h"
#include "formats/records/item_program.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

std::string_view unsigned_part(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

bool is_float32(const FormatItem& item) {
  return item.type->type == Type::Float64 && item.type->bits == 32;
}

// These return why `text` is no value of the column, or empty text.
std::string read_real(std::string_view text, bool is_narrow, double& out) {
  if (equal_ignoring_case(unsigned_part(text), "inf") ||
      equal_ignoring_case(unsigned_part(text), "infinity")) {
    out = text[0] == '-' ? -HUGE_VAL : HUGE_VAL;
    return {};
  }
  const std::optional<double> real = parse_real(text);
  out = real.value_or(0);
  if (is_narrow && may_round_twice(out)) {
    // Its formula comes before it is rounded, so it only steps off the tie.
    out = std::nextafter(out, parse_real(text, 32).value_or(out));
  }
  return real ? "" : "is not a number";
}

std::string read_integer(std::string_view text, const ItemType& type, std::int64_t& out) {
  if (const auto integer = parse_integer(text)) {
    out = *integer;
    return {};
  }
  const std::optional<double> real = parse_real(text);
  if (!real || *real != std::trunc(*real)) {
    return real ? "is not a whole number" : "is not a number";
  }
  if (std::abs(*real) > last_exact_integer) {
    return fmt::format("does not fit {}{}", type.name,
                       type.name == "UINT8" ? ", which is read as int64" : "");
  }
  out = static_cast<std::int64_t>(*real);
  return {};
}

std::string read_field(const FormatItem& item, std::string_view text,
                       const std::vector<std::string>& nulls, Column& out, std::size_t row) {
  const auto is_text = [text](const std::string& word) { return equal_ignoring_case(text, word); };
  if (text.empty() || (out.type() != Type::Text && (is_null_word(text) || spells_nan(text) ||
                                                    std::ranges::any_of(nulls, is_text)))) {
    out.set_null(row);
    return {};
  }
  if (out.type() == Type::Text) {
    Storage::cells(out)[row] = Storage::make_cell(out, text);
    return is_utf8(text) ? "" : "is not UTF-8; " + setting("encoding") + " names another";
  }
  return out.type() == Type::Int64 ? read_integer(text, *item.type, out.ints()[row])
                                   : read_real(text, is_float32(item), out.floats()[row]);
}

// 0.29 times 100 is 28.999999999999996 only by the rounding of floats.
std::int64_t truncated(double value) {
  const double nearest = std::round(value);
  return static_cast<std::int64_t>(std::abs(value - nearest) <= std::abs(value) * 0x1p-51 ? nearest
                                                                                          : value);
}

}  // namespace

std::optional<double> parse_real(std::string_view text, std::uint8_t bits) {
  const auto parse = bits == 32 ? parse_float32 : parse_float;
  if (const auto plain = parse(text, '.')) {
    return plain;
  }
  std::string respelt(text);
  const std::size_t sign = respelt.find_last_of("+-");
  if (const std::size_t letter = respelt.find_first_of("dD"); letter != std::string::npos) {
    respelt[letter] = 'e';
  } else if (sign != std::string::npos && sign + 4 == respelt.size() && respelt.find('.') < sign) {
    respelt.insert(sign, "e");
  }
  return parse(respelt, '.');
}

bool spells_nan(std::string_view text) { return equal_ignoring_case(unsigned_part(text), "nan"); }

Column read_fields(const FormatItem& item, const Fields& fields,
                   const std::vector<std::string>& nulls, Faults& faults) {
  Column out = Storage::uninitialized(item.working_type(), fields.count);
  RowList declined;
  if (!nulls.empty()) {
    declined = all_rows(fields.count);
  } else if (out.type() == Type::Text) {
    convert_texts(fields, out, declined);
  } else if (out.type() == Type::Int64) {
    convert_integers(fields, out.ints().data(), declined);
  } else {
    convert_decimals(fields, out.floats().data(), declined);
    if (is_float32(item)) {
      decline_also(declined, fields.count, [values = out.floats()](std::size_t row) {
        return may_round_twice(values[row]);
      });
    }
  }
  for (const std::uint32_t row : declined) {
    if (const std::string why = read_field(item, fields[row], nulls, out, row); !why.empty()) {
      out.set_null(row);
      add_fault(faults, row, fmt::format("{}: {} {}", item.label(), in_quotes(fields[row]), why));
    }
  }
  return out;
}

Column read_one(const FormatItem& item, std::string_view text,
                const std::vector<std::string>& nulls) {
  Column out(item.working_type(), 1);
  text = out.type() == Type::Text ? text : trim_spaces(text);
  if (const std::string why = read_field(item, text, nulls, out, 0); !why.empty()) {
    throw Error(fmt::format("{}: {} {}", item.label(), in_quotes(text), why));
  }
  return out;
}

Column as_item_type(const FormatItem& item, const Column& values, Faults& faults) {
  const ItemType& type = *item.type;
  const std::size_t known = faults.size();
  const auto refuse = [&](std::size_t row, std::string_view why) {
    return add_fault(faults, row,
                     fmt::format("{}: {} {}", item.label(), value_text(values, row), why));
  };
  const auto in_range = [&](std::size_t row, std::int64_t value) {
    return value >= type.least && value <= type.most
               ? value
               : refuse(row, "does not fit " + std::string(type.name));
  };
  Column out;
  if (type.type != Type::Int64) {
    out = narrowed(values, {type.type, type.bits}, item.label() + ": ", faults);
  } else if (values.type() == Type::Int64) {
    out = tabulate(Type::Int64, values.size(),
                   [&, ints = values.ints()](std::size_t row) { return in_range(row, ints[row]); });
  } else {
    out = tabulate(Type::Int64, values.size(), [&, reals = values.floats()](std::size_t row) {
      return std::abs(reals[row]) <= last_exact_integer ? in_range(row, truncated(reals[row]))
                                                        : refuse(row, too_large_for_reals);
    });
  }
  add_nulls(out, values);
  for (std::size_t i = known; i < faults.size(); ++i) {
    out.set_null(faults[i].row);
  }
  return out;
}

}  // namespace quern::detail
