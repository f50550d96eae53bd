#include "expr/cast.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "columns/calendar.h"
#include "columns/names.h"
#include "columns/rows.h"
#include "expr/loops.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

bool has_clock(Type type) { return type == Type::Timestamp || type == Type::Instant; }

Column to_text(const Batch& in, Faults& /*faults*/) {
  const Formatter format = formatter_for(in[0].type());
  std::array<char, format_room> text{};
  return tabulate_text(in.rows(), [&, words = Storage::words(in[0])](std::size_t row) {
    return std::string_view(text.data(), format(text.data(), words[row]));
  });
}

Column from_text(const Column& texts, StoredType stored, const std::optional<Field>& column,
                 Faults& faults) {
  const Type type = stored.type;
  Column out(type, texts.size());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = trim_spaces(texts.text(row));
    if (!parse_into(out, row, text, stored.bits)) {
      add_fault(faults, row,
                (column ? "column " + in_quotes(column->name) + ": " : "") + why_not(type, text));
      faults.back().misread = column;
    }
  }
  return out;
}

Column float_to_int(const Batch& in, Faults& faults) {
  return tabulate(Type::Int64, in.rows(), [&, values = in[0].floats()](std::size_t row) {
    const double whole = std::round(values[row]);
    return whole >= -0x1p63 && whole < 0x1p63
               ? static_cast<std::int64_t>(whole)
               : add_fault(faults, row,
                           "integer overflow: " + value_text(in[0], row) + " does not fit int64");
  });
}

Column date_to_clock(const Column& dates, Type type, Faults& faults) {
  return tabulate(type, dates.size(), [&, days = dates.ints()](std::size_t row) {
    const auto nanos = to_timestamp(days[row], 0);
    return nanos ? *nanos
                 : add_fault(faults, row, why_not(Type::Timestamp, value_text(dates, row)));
  });
}

template <class In, class Function>
Kernel each(Type type, Function function) {
  return
      [type, function](const Batch& in, Faults&) { return map_values<In>(type, in[0], function); };
}

Kernel cast_kernel(const Expr& value, StoredType stored) {
  const Type to = stored.type;
  const Type from = value.type;
  if (from == Type::Null) {
    return [to](const Batch& in, Faults&) { return null_column(to, in.rows()); };
  }
  if (to == Type::Text) {
    return to_text;
  }
  if (from == Type::Text) {
    const auto column =
        value.kind == Expr::Kind::Column ? std::optional(Field{value.text, to}) : std::nullopt;
    return [stored, column](const Batch& in, Faults& faults) {
      return from_text(in[0], stored, column, faults);
    };
  }
  if (to == Type::Bool && is_number(from)) {
    return from == Type::Int64 ? each<std::int64_t>(to, [](std::int64_t x) { return x != 0; })
                               : each<double>(to, [](double x) { return x != 0; });
  }
  if (to == Type::Float64 && (from == Type::Int64 || from == Type::Bool)) {
    return each<std::int64_t>(to, [](std::int64_t x) { return static_cast<double>(x); });
  }
  if (to == Type::Int64 && from == Type::Float64) {
    return float_to_int;
  }
  if ((to == Type::Int64 && from == Type::Bool) || (has_clock(to) && has_clock(from))) {
    return each<std::int64_t>(to, [](std::int64_t x) { return x; });
  }
  if (has_clock(to) && from == Type::Date) {
    return [to](const Batch& in, Faults& faults) { return date_to_clock(in[0], to, faults); };
  }
  if (has_clock(from) && to == Type::Date) {
    return each<std::int64_t>(to, [](std::int64_t x) { return floor_div(x, nanos_per_day); });
  }
  if (has_clock(from) && to == Type::Time) {
    return each<std::int64_t>(to, [](std::int64_t x) { return floor_mod(x, nanos_per_day); });
  }
  return {};
}

ExprPtr meant_as(const ExprPtr& value, Type meant, bool keeps_spelling) {
  const auto copy = std::make_shared<Expr>(*value);
  copy->meant = meant;
  copy->keeps_spelling = keeps_spelling;
  return copy;
}

}  // namespace

ExprPtr cast_expr(const ExprPtr& value, StoredType stored) {
  const Type type = stored.type;
  if (value->type == type) {
    return value;
  }
  Kernel kernel = cast_kernel(*value, stored);
  if (!kernel) {
    return nullptr;
  }
  const bool rises =
      (is_number(value->type) && is_number(type)) || (has_day(value->type) && has_day(type));
  return shaped(call_expr(type_name(stored), type, value->text, {value}, std::move(kernel)),
                rises ? Expr::Shape::Rising : Expr::Shape::Other);
}

ExprPtr for_ordering(const ExprPtr& value) {
  if (value->meant == Type::Null) {
    return value;
  }
  const std::string hint = fmt::format(
      "it is ordered, and most of its values are {}; read the column as such with {}, or to "
      "order by bytes write cast(... as text)",
      is_number(value->meant) ? "numbers" : "dates or times", setting("type"));
  return call_expr(
      "as meant", value->meant, value->text, {value},
      [cast = cast_kernel(*value, value->meant), hint](const Batch& in, Faults& faults) {
        Column values = cast(in, faults);
        for (Fault& fault : faults) {
          fault.hint = hint;
        }
        return values;
      });
}

ExprPtr passing_on(const ExprPtr& result, std::string_view function,
                   const std::vector<ExprPtr>& arguments) {
  constexpr auto pass_first = std::to_array<std::string_view>(
      {"min",   "max",          "first",     "last", "arg_min",     "arg_max",    "lag",
       "lead",  "fill_forward", "nullif",    "trim", "ltrim",       "rtrim",      "replace",
       "upper", "lower",        "any_value", "mode", "first_value", "last_value", "nth_value"});
  constexpr auto pass_any =
      std::to_array<std::string_view>({"coalesce", "ifnull", "case", "case of", "if"});
  const std::size_t passed =
      std::ranges::count(pass_any, function) != 0
          ? arguments.size()
          : static_cast<std::size_t>(std::ranges::count(pass_first, function));
  for (std::size_t i = 0; result->type == Type::Text && i < passed; ++i) {
    const bool is_compared = function == "case of" && i + 1 < passed && (i == 0 || i % 2 == 1);
    if (arguments[i]->meant != Type::Null && !is_compared) {
      return meant_as(result, arguments[i]->meant, arguments[i]->keeps_spelling);
    }
  }
  return result;
}

ExprPtr as_plain_text(const ExprPtr& value) { return meant_as(value, Type::Null, false); }

}  // namespace quern::detail
