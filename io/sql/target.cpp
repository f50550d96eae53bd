#include "sql/target.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "columns/calendar.h"
#include "expr/conversion.h"
#include "expr/loops.h"
#include "kernels/format_value.h"
#include "kernels/rounding.h"
#include "runtime/binding.h"
#include "runtime/planner.h"
#include "runtime/steps.h"
#include "sql/column_types.h"

namespace quern::detail {
namespace {

/// What a column's values must be, beyond being of its type.
struct Demands {
  SqlColumn column;
  SqlType type;
  bool takes_infinity;

  std::string refusal(const Column& values, std::size_t row) const {
    if (values.is_null(row)) {
      return "a value is required";
    }
    return fmt::format("{} does not fit {}", value_text(values, row), printable(column.declared));
  }

  void check(const Column& values, Faults& faults) const {
    const auto refuse_where = [&](auto is_bad, const char* hint) {
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (is_bad(row)) {
          faults.push_back(
              {static_cast<std::uint32_t>(row),
               fmt::format("column {}: {}", in_quotes(column.name), refusal(values, row)), hint});
        }
      }
    };
    if (column.is_required && values.may_have_nulls()) {
      refuse_where([&](std::size_t row) { return values.is_null(row); }, "");
    }
    if (is_temporal(values.type()) && type.decimals) {
      const auto unit =
          static_cast<std::int64_t>(std::pow(10, 9 - std::clamp(*type.decimals, 0, 9)));
      refuse_where([unit, ints = values.ints()](std::size_t row) { return ints[row] % unit != 0; },
                   "bucket(t, '1us') drops nanoseconds, and cast(t as text) keeps them");
    }
    if (values.type() != Type::Float64) {
      return;
    }
    const std::span<const double> reals = values.floats();
    if (!takes_infinity) {
      refuse_where([&](std::size_t row) { return std::isinf(reals[row]); }, "");
    }
    if (type.stored.bits == 32) {
      Column narrow = map_values<double>(
          Type::Float64, values, [](double value) { return double{static_cast<float>(value)}; });
      const Column printed = as_float32_prints(narrow);
      refuse_where(
          [&](std::size_t row) {
            return narrow.floats()[row] != reals[row] && printed.floats()[row] != reals[row];
          },
          "--type NAME=float32 rounds a column as it is read");
    } else if (type.decimals) {
      refuse_where(
          [&](std::size_t row) {
            return round_to_places(reals[row], *type.decimals) != reals[row];
          },
          "round(x, DIGITS) makes it fit");
    }
  }
};

// Text is never made a number or a date, as 007 would not come back.
ExprPtr as_target_type(const ExprPtr& value, const SqlColumn& column, const SqlType& type) {
  const Type wanted = type.stored.type;
  if (wanted == Type::Null || (type.is_decimal && is_number(value->type))) {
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
  return rows.over(list)
      .select("*, row_number() as \"#row\"")
      .where(fmt::format("assert(\"#row\" = 1, 'more than one row has the key {}', {})",
                         fmt::join(std::vector<std::string_view>(key.size(), "{}"), ", "), list))
      .select("* exclude (\"#row\")");
}

}  // namespace quern::detail
