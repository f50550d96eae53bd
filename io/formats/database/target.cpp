#include "formats/database/target.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "columns/calendar.h"
#include "columns/names.h"
#include "columns/utf8.h"
#include "expr/conversion.h"
#include "expr/loops.h"
#include "files/digits.h"
#include "formats/database/column_types.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"
#include "kernels/rounding.h"

namespace quern::detail {
namespace {

bool may_have_lost_digits(double value, int decimals) {
  return std::abs(value) * std::pow(10, decimals) >= 1e15 &&
         parse_float(fmt::format("{:.14e}", value)) != value;
}

// MySQL would take `a` for the member `A`, and a number that is no member for the place of one.
bool is_member(std::string_view text, const std::string& declared) {
  std::string literal = "'";
  for (const char c : text) {
    literal.append(c == '\'' || c == '\\' ? 2 : 1, c);
  }
  literal += "'";
  return std::ranges::any_of(std::array{"(", ","}, [&](const char* before) {
    return declared.find(before + literal + ",") != std::string::npos ||
           declared.find(before + literal + ")") != std::string::npos;
  });
}

bool are_members(std::string_view list, const std::string& declared) {
  const std::size_t comma = std::min(list.find(','), list.size());
  return list.empty() || (is_member(list.substr(0, comma), declared) &&
                          are_members(list.substr(std::min(comma + 1, list.size())), declared));
}

/// What a column's values must be, beyond being of its type.
struct Demands {
  SqlColumn column;
  SqlType type;
  SqlFlavour flavour;

  std::string refusal(const Column& values, std::size_t row) const {
    if (values.is_null(row)) {
      return "a value is required";
    }
    return fmt::format(
        "{} does not fit {}",
        values.type() == Type::Text ? in_quotes(values.text(row)) : value_text(values, row),
        printable(column.declared));
  }

  template <class IsBad>
  void refuse_where(const Column& values, Faults& faults, IsBad is_bad,
                    const std::string& hint = "") const {
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values.is_null(row) ? column.is_required : is_bad(row)) {
        faults.push_back(
            {static_cast<std::uint32_t>(row),
             fmt::format("column {}: {}", in_quotes(column.name), refusal(values, row)),
             values.is_null(row) ? "" : hint});
      }
    }
  }

  void check(const Column& values, Faults& faults) const {
    if (values.type() == Type::Float64) {
      check_floats(values, faults);
    } else if (values.type() == Type::Text) {
      refuse_where(
          values, faults, [&](std::size_t row) { return !keeps(values.text(row)); }, text_hint());
    } else if (is_temporal(values.type())) {
      refuse_where(
          values, faults,
          [&](std::size_t row) { return type.step != 1 && values.ints()[row] % type.step != 0; },
          time_hint());
    } else {
      refuse_where(values, faults, [&](std::size_t row) {
        const std::int64_t value = values.ints()[row];
        return (type.range && (value < type.range->first || value > type.range->second)) ||
               (type.step != 1 && value % type.step != 0);
      });
    }
  }

  std::string time_hint() const {
    constexpr std::int64_t microsecond = 1000;
    return fmt::format("select bucket({}, '{}{}') to drop what is finer",
                       printable(quote_name(column.name)),
                       type.step < microsecond ? type.step : type.step / microsecond,
                       type.step < microsecond ? "ns" : "us");
  }

  std::string text_hint() const {
    if (type.is_decimal && flavour == SqlFlavour::Sqlite) {
      return "SQLite keeps such a column as floats; only a TEXT column keeps every digit";
    }
    return type.has_code_page ? "beyond ASCII, text needs an NVARCHAR column" : "";
  }

  bool keeps(std::string_view text) const {
    if (type.is_decimal) {
      return keeps_decimal(text);
    }
    if (flavour == SqlFlavour::Mysql && column.declared.starts_with("enum(")) {
      return is_member(text, column.declared);
    }
    if (flavour == SqlFlavour::Mysql && column.declared.starts_with("set(")) {
      return are_members(text, column.declared);
    }
    const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
    return (flavour != SqlFlavour::Postgres || text.find('\0') == std::string_view::npos) &&
           (!type.has_code_page || std::ranges::all_of(text, is_ascii)) &&
           (!type.drops_last_spaces || !text.ends_with(' ')) &&
           (!type.length ||
            std::ssize(text) - std::ranges::count_if(text, is_continuation) <= *type.length);
  }

  bool keeps_decimal(std::string_view text) const {
    if (!parse_float(text) || text.find_first_not_of("-.0123456789") != std::string_view::npos) {
      return false;
    }
    if (flavour == SqlFlavour::Sqlite) {  // where a column of any unknown type is one of numbers
      const Type own = type_of_value(text);
      return own == Type::Int64 ||
             (own == Type::Float64 && std::abs(parse_float(text).value_or(0)) < 1e15 &&
              significant_digits(text).size() <= float_digits);
    }
    const auto point = static_cast<std::ptrdiff_t>(std::min(text.find('.'), text.size()));
    const std::size_t last = text.find_last_of("123456789");
    const std::ptrdiff_t after_point = static_cast<std::ptrdiff_t>(last) - point;
    return !type.decimals || last == std::string_view::npos ||
           after_point + (after_point < 0 ? 1 : 0) <= *type.decimals;
  }

  void check_floats(const Column& values, Faults& faults) const {
    const std::span<const double> reals = values.floats();
    const bool takes_infinity = flavour != SqlFlavour::Mysql && flavour != SqlFlavour::SqlServer;
    refuse_where(values, faults,
                 [&](std::size_t row) { return !takes_infinity && std::isinf(reals[row]); });
    if (type.stored.bits == 32) {
      Column narrow = map_values<double>(
          Type::Float64, values, [](double value) { return double{static_cast<float>(value)}; });
      const Column printed = as_float32_prints(narrow);
      refuse_where(
          values, faults,
          [&](std::size_t row) {
            return narrow.floats()[row] != reals[row] && printed.floats()[row] != reals[row];
          },
          setting("type", "NAME=float32") + " rounds a column as it is read");
    }
    if (type.decimals) {
      const Column spelt = type.stored.bits == 32 ? as_float32_prints(values) : values;
      refuse_where(
          values, faults,
          [&, sizes = spelt.floats()](std::size_t row) {
            return round_to_places(sizes[row], *type.decimals) != sizes[row];
          },
          fmt::format("select round({}, {}) to make it fit", printable(quote_name(column.name)),
                      *type.decimals));
    }
    if (type.is_decimal && flavour != SqlFlavour::Sqlite) {
      refuse_where(
          values, faults,
          [&](std::size_t row) {
            return std::isfinite(reals[row]) &&
                   may_have_lost_digits(reals[row], type.decimals.value_or(0));
          },
          "a float is sure of 15 digits; " + setting("type", "NAME=text") + " keeps them all");
    }
  }
};

// Text is never made a number or a date, as 007 would not come back. A DECIMAL takes it, since
// no other type has all of its digits.
ExprPtr as_target_type(const ExprPtr& value, const SqlColumn& column, const SqlType& type) {
  const Type wanted = type.stored.type;
  if (wanted == Type::Null ||
      (type.is_decimal && (is_number(value->type) || value->type == Type::Text)) ||
      (widest(value->type, Type::Timestamp) == Type::Timestamp && is_kept_in_utc(column))) {
    return value;
  }
  ExprPtr typed =
      value->type == Type::Text && wanted != Type::Text
          ? nullptr
          : converted(value, wanted == Type::Float64 ? wanted : type.stored, column.name);
  if (!typed) {
    throw Error(
        fmt::format("the column {} is of type {}, but the table has it as {}",
                    in_quotes(column.name), type_name(value->type),
                    printable(column.declared) +
                        (column.example.empty() ? "" : ", such as " + in_quotes(column.example))),
        "select it with cast(), or with to_zone() between timestamps and instants");
  }
  return typed;
}

Schema names_of(const std::vector<SqlColumn>& columns) {
  Schema names;
  for (const SqlColumn& column : columns) {
    names.push_back({column.name});
  }
  return names;
}

// For each field, its column in the table. An upsert may leave any of them alone.
std::vector<SqlColumn> match(const Schema& fields, const std::vector<SqlColumn>& columns,
                             ImportMode mode) {
  const Schema names = names_of(columns);
  std::vector<bool> is_given(columns.size());
  std::vector<SqlColumn> matched;
  for (const Field& field : fields) {
    const std::optional<std::size_t> index = find_field(names, field.name);
    if (!index || is_given[*index]) {
      throw Error(fmt::format("the table has no {}column {}", index ? "second " : "",
                              in_quotes(field.name)),
                  "its columns are " + list_fields(names));
    }
    is_given[*index] = true;
    matched.push_back(columns[*index]);
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!is_given[i] && !columns[i].has_default && mode != ImportMode::Upsert) {
      throw Error(fmt::format("the rows lack the table's column {}, which has no default",
                              in_quotes(columns[i].name)),
                  fmt::format("to {}, select \"*, {} as {}\"",
                              columns[i].is_required ? "fill it" : "leave it empty",
                              columns[i].is_required ? "VALUE" : "null",
                              printable(quote_name(columns[i].name))));
    }
  }
  return matched;
}

std::vector<SqlColumn> columns_for(const Schema& fields, const SqlTarget& target, ImportMode mode) {
  std::vector<SqlColumn> columns;
  for (const Field& field : target.columns.empty() ? fields : Schema()) {
    columns.push_back(
        {field.name, declaration_of({field.type, field.bits}, target.flavour, false)});
  }
  columns = match(fields, target.columns.empty() ? columns : target.columns, mode);
  for (const std::string& name : target.key) {
    columns[field_index(names_of(columns), name)].is_required = true;
  }
  return columns;
}

}  // namespace

Selected fitted(const Schema& schema, const SqlTarget& target, ImportMode mode) {
  Selected out;
  for (const SqlColumn& column : columns_for(schema, target, mode)) {
    const Demands demands{column, type_of_column(column, target.flavour), target.flavour};
    const ExprPtr given = column_expr(schema, out.values.size());
    const ExprPtr value = as_target_type(given, column, demands.type);
    const auto kernel = [demands](const Batch& in, Faults& faults) {
      demands.check(in[0], faults);
      return in[0];
    };
    out.values.push_back(
        call_expr("fit " + column.name, value->type, value->text, {value}, kernel, depends_on_all));
    out.schema.push_back({column.name, value->type, false,
                          value->type == given->type ? given->bits : std::uint8_t{64}});
  }
  return out;
}

}  // namespace quern::detail
