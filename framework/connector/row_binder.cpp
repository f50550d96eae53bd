#include "connector/row_binder.h"

#include "connector/engine.h"

namespace quern::detail {

bool is_aggregate(Engine& engine, const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::Call && engine.aggregates().contains(syntax.text);
}

bool is_series_function(Engine& engine, const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::Call && engine.series_functions().contains(syntax.text);
}

Binder row_binder(Engine& engine, const Schema& schema) {
  const auto intercept = [&engine, &schema](const Syntax& syntax) -> ExprPtr {
    const bool is_series = is_series_function(engine, syntax);
    if (!is_series && !is_aggregate(engine, syntax)) {
      return nullptr;
    }
    // An earlier step's "count(*)" is a column of that name.
    // Letter case counts within quotes.
    const std::string name = syntax.written();
    if (const auto column = find_field(schema, name);
        column && (schema[*column].name == name || name.find('\'') == std::string::npos)) {
      return column_expr(schema, *column);
    }
    throw syntax.point_at(
        is_series
            ? Error(syntax.text + " runs along a series, and here is none",
                    "select it with " + setting("over", "KEYS") + " " +
                        setting("along", "COLUMNS") + ", and use it in later steps by its name")
            : Error(syntax.text + " is an aggregate, where a value of one row is needed",
                    "select it under a name, and use that name in " + setting("having") + " or " +
                        setting("order_by")));
  };
  return {schema, engine.functions(), intercept, engine.function_names()};
}

}  // namespace quern::detail
