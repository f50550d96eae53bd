#include "sql/target.h"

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
#include "kernels/format_value.h"
#include "kernels/parse_value.h"
#include "kernels/rounding.h"
#include "runtime/binding.h"
#include "runtime/planner.h"
#include "runtime/steps.h"
#include "sql/column_types.h"

namespace quern::detail {
namespace {

bool may_have_lost_digits(double value, int decimals) {
  return std::abs(value) * std::pow(10, decimals) >= 1e15 &&
         parse_float(fmt::format("{:.14e}", value)) != value;
}

/// What a column's values must be, beyond being of its type.
struct Demands {
  SqlColumn column;
  SqlType type;
  bool takes_infinity;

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
                    const char* hint = "") const {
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
      refuse_where(values, faults, [&](std::size_t row) { return !keeps(values.text(row)); });
    } else if (is_temporal(values.type()) && type.decimals) {
      const auto unit =
          static_cast<std::int64_t>(std::pow(10, 9 - std::clamp(*type.decimals, 0, 9)));
      refuse_where(
          values, faults,
          [unit, ints = values.ints()](std::size_t row) { return ints[row] % unit != 0; },
          "bucket(t, '1us') drops nanoseconds, and cast(t as text) keeps them");
    } else {
      refuse_where(values, faults, [&](std::size_t row) {
        return type.range &&
               (values.ints()[row] < type.range->first || values.ints()[row] > type.range->second);
      });
    }
  }

  // An ENUM would take a number that is none of its members for the place of one.
  bool keeps(std::string_view text) const {
    if (type.is_decimal) {
      const std::string_view fraction = text.substr(std::min(text.find('.'), text.size()));
      return parse_float(text) &&
             text.find_first_not_of("-.0123456789") == std::string_view::npos &&
             (fraction.empty() ||
              std::cmp_less_equal(fraction.find_last_not_of('0'), type.decimals.value_or(0)));
    }
    const bool is_place =
        (column.declared.starts_with("enum(") || column.declared.starts_with("set(")) &&
        parse_integer(trim_spaces(text)) &&
        column.declared.find(fmt::format("'{}'", text)) == std::string::npos;
    return !is_place && !(type.drops_last_spaces && text.ends_with(' ')) &&
           (!type.length ||
            std::ssize(text) - std::ranges::count_if(text, is_continuation) <= *type.length);
  }

  void check_floats(const Column& values, Faults& faults) const {
    const std::span<const double> reals = values.floats();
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
          "--type NAME=float32 rounds a column as it is read");
    }
    if (!type.decimals) {
      return;
    }
    const Column spelt = type.stored.bits == 32 ? as_float32_prints(values) : values;
    refuse_where(
        values, faults,
        [&, sizes = spelt.floats()](std::size_t row) {
          return round_to_places(sizes[row], *type.decimals) != sizes[row];
        },
        "round(x, DIGITS) makes it fit");
    refuse_where(
        values, faults,
        [&](std::size_t row) {
          return type.is_decimal && may_have_lost_digits(reals[row], *type.decimals);
        },
        "a float is sure of 15 digits; --type NAME=text keeps them all");
  }
};

// Text is never made a number or a date, as 007 would not come back. A DECIMAL takes it, since
// no other type has all of its digits.
ExprPtr as_target_type(const ExprPtr& value, const SqlColumn& column, const SqlType& type) {
  const Type wanted = type.stored.type;
  if (wanted == Type::Null || (type.is_decimal && (is_number(value->type) ||
                                                   (type.decimals && value->type == Type::Text)))) {
    return value;
  }
  ExprPtr typed =
      value->type == Type::Text && wanted != Type::Text
          ? nullptr
          : converted(value, wanted == Type::Float64 ? wanted : type.stored, column.name);
  if (!typed) {
    throw Error(
        fmt::format("the column {} is of type {}, but the table has it as {}",
                    in_quotes(column.name), type_name(value->type), printable(column.declared)),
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

// For each field, its column in the table.
std::vector<SqlColumn> match(const Schema& fields, const std::vector<SqlColumn>& columns) {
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
    if (!is_given[i] && !columns[i].has_default) {
      throw Error(fmt::format("the rows lack the table's column {}, which has no default",
                              in_quotes(columns[i].name)),
                  fmt::format("to leave it empty, select \"*, null as {}\"",
                              printable(quote_name(columns[i].name))));
    }
  }
  return matched;
}

std::vector<SqlColumn> columns_for(const Schema& fields, const SqlTarget& target) {
  std::vector<SqlColumn> columns;
  for (const Field& field : target.columns.empty() ? fields : Schema()) {
    columns.push_back(
        {field.name, declaration_of({field.type, field.bits}, target.flavour, false)});
  }
  columns = match(fields, target.columns.empty() ? columns : target.columns);
  for (const std::string& name : target.key) {
    columns[field_index(names_of(columns), name)].is_required = true;
  }
  return columns;
}

}  // namespace

Dataset fitted(const Dataset& rows, const SqlTarget& target) {
  return then(rows, [target](Engine&, OperatorPtr all) {
    OperatorPtr input = without_hidden(std::move(all));
    Selected out;
    for (const SqlColumn& column : columns_for(input->schema(), target)) {
      const Demands demands{column, type_declared(column.declared, target.flavour),
                            target.flavour != SqlFlavour::Mysql};
      const ExprPtr given = column_expr(input->schema(), out.values.size());
      const ExprPtr value = as_target_type(given, column, demands.type);
      const auto kernel = [demands](const Batch& in, Faults& faults) {
        demands.check(in[0], faults);
        return in[0];
      };
      out.values.push_back(call_expr(value->type, value->text, {value}, kernel, depends_on_all));
      out.schema.push_back({column.name, value->type, false,
                            value->type == given->type ? given->bits : std::uint8_t{64}});
    }
    return project(std::move(input), std::move(out.values), std::move(out.schema));
  });
}

Dataset with_distinct_keys(const Dataset& rows, const std::vector<std::string>& key) {
  std::vector<std::string> names(key.size());
  std::ranges::transform(key, names.begin(), quote_name);
  const std::string list = fmt::to_string(fmt::join(names, ", "));
  return rows.over(list, "input_order()")
      .select("*, row_number() as \"#row\"")
      .where(fmt::format("assert(\"#row\" = 1, 'more than one row has the key {}', {})",
                         fmt::join(std::vector<std::string_view>(key.size(), "{}"), ", "), list))
      .select("* exclude (\"#row\")");
}

}  // namespace quern::detail
