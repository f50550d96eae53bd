#include "api/column_rules.h"

#include <fmt/format.h>

#include "api/recipe.h"
#include "expr/cast.h"
#include "expr/conversion.h"
#include "expr/loops.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"
#include "kernels/time/time_pattern.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

std::string place_of(const ColumnSpec& spec) { return "column " + in_quotes(spec.name); }

Column default_of(const ColumnSpec& spec, StoredType type) {
  const std::string text = spec.default_value.value_or("");
  if (type.type == Type::Text) {
    Column value(Type::Text);
    value.append_text(text);
    return value;
  }
  Column value(type.type, 1);
  Faults faults;
  if (!parse_into(value, 0, text, type.bits) || value.is_null(0)) {
    add_fault(faults, 0, why_not(type.type, text));
  }
  value = narrowed(std::move(value), type, "", faults);
  if (!faults.empty()) {
    throw Error::usage("the default " + faults[0].cause);
  }
  return value;
}

ExprPtr with_default(Engine& engine, const ExprPtr& value, StoredType type,
                     const ColumnSpec& spec) {
  if (!spec.default_value) {
    return value;
  }
  const Syntax place = parse_expression(quote_name(spec.name));
  Call call(place, {value, constant_expr(default_of(spec, type), *spec.default_value)});
  return engine.functions().at("coalesce")(call);
}

ExprPtr bind_formula(Engine& engine, const Schema& schema, const ColumnSpec& spec) {
  ExprPtr value = engine.row_binder(schema).bind(parse_expression(spec.formula));
  if (!spec.type) {
    return value;
  }
  const ExprPtr typed = cast_expr(value, *spec.type);
  if (!typed) {
    throw Error(fmt::format("the formula gives {}, which cannot become {}", type_name(value->type),
                            type_name(*spec.type)));
  }
  const auto narrow = [type = *spec.type, place = place_of(spec) + ": "](const Batch& in,
                                                                         Faults& faults) {
    return narrowed(in[0], type, place, faults);
  };
  value = spec.type->bits < 64 ? call_expr(fmt::format("narrow to {}", type_name(*spec.type)),
                                           typed->type, typed->text, {typed}, narrow)
                               : typed;
  return with_default(engine, value, *spec.type, spec);
}

// A condition that is always true, but has a fault in each row that breaks the spec. So it moves
// into the scan like any filter, and a row that another filter drops is never bad.
ExprPtr bind_demands(Engine& engine, const Schema& schema, std::size_t column,
                     const ColumnSpec& spec) {
  std::vector<ExprPtr> arguments = {column_expr(schema, column)};
  if (!spec.check.empty()) {
    arguments.push_back(engine.row_binder(schema).bind_condition(parse_expression(spec.check)));
  }
  const auto kernel = [spec](const Batch& in, Faults& faults) {
    const Column& values = in[0];
    const Column* passes = spec.check.empty() ? nullptr : &in[1];
    const std::int64_t* outcomes = passes != nullptr ? passes->ints().data() : nullptr;
    return tabulate(Type::Bool, in.rows(), [&](std::size_t row) {
      if (spec.required && values.is_null(row)) {
        add_fault(faults, row, place_of(spec) + ": a value is required");
      } else if (outcomes != nullptr && outcomes[row] == 0 && !passes->is_null(row)) {
        add_fault(faults, row,
                  fmt::format("{}: {} fails the check {}", place_of(spec),
                              in_quotes(value_text(values, row)), printable(spec.check)));
      }
      return 1;
    });
  };
  return call_expr(fmt::format("{} is {}", place_of(spec), spec.required ? "required" : "checked"),
                   Type::Bool, place_of(spec) + " is as declared", std::move(arguments), kernel,
                   depends_on_all);
}

class RuleBinder {
 public:
  RuleBinder(Engine& engine, Plan input) : engine_(engine), rows_(std::move(input)) {}

  Plan bind(const std::vector<ColumnSpec>& specs, const Batch& constants) {
    const Schema read = rows_.schema();
    std::vector<std::size_t> columns(specs.size());
    fill_defaults(specs, constants, columns);
    for_each(specs, [&](std::size_t i) {
      if (!specs[i].formula.empty()) {
        columns[i] = add_formula(specs[i]);
      }
    });
    for_each(specs, [&](std::size_t i) {
      if (specs[i].required || !specs[i].check.empty()) {
        const ExprPtr demands = bind_demands(engine_, rows_.schema(), columns[i], specs[i]);
        rows_ = filter(std::move(rows_), demands);
      }
    });
    for (std::size_t i = 0; i < read.size() + constants.columns().size(); ++i) {
      if (specs.empty() || i >= read.size() || read[i].hidden) {
        columns.push_back(i);
      }
    }
    Selected result;
    for (const std::size_t column : columns) {
      result.values.push_back(column_expr(rows_.schema(), column));
      result.schema.push_back(rows_.schema()[column]);
    }
    return project(std::move(rows_), std::move(result));
  }

 private:
  static void for_each(const std::vector<ColumnSpec>& specs,
                       const std::function<void(std::size_t)>& work) {
    for (std::size_t i = 0; i < specs.size(); ++i) {
      try {
        work(i);
      } catch (const Error& error) {
        throw error.at("the schema's " + place_of(specs[i]));
      }
    }
  }

  void fill_defaults(const std::vector<ColumnSpec>& specs, const Batch& constants,
                     std::vector<std::size_t>& columns) {
    Selected all = all_columns(rows_.schema());
    std::size_t next = 0;
    for_each(specs, [&](std::size_t i) {
      if (specs[i].formula.empty()) {
        const Field& field = all.schema[next];
        all.values[next] =
            with_default(engine_, all.values[next], {field.type, field.bits}, specs[i]);
        columns[i] = next++;
      }
    });
    for (std::size_t i = 0; i < constants.columns().size(); ++i) {
      const Field& field = constants.schema()[i];
      if (find_field(all.schema, field.name)) {
        throw Error(fmt::format("the constant {} has the name of a column", in_quotes(field.name)));
      }
      all.values.push_back(constant_expr(constants[i], value_text(constants[i], 0)));
      all.schema.push_back(field);
    }
    rows_ = project(std::move(rows_), std::move(all));
  }

  std::size_t add_formula(const ColumnSpec& spec) {
    Selected all = all_columns(rows_.schema());
    all.values.push_back(bind_formula(engine_, rows_.schema(), spec));
    all.schema.push_back(all.values.back()->field(spec.name));
    all.schema.back().bits = spec.type ? spec.type->bits : all.schema.back().bits;
    rows_ = project(std::move(rows_), std::move(all));
    return rows_.schema().size() - 1;
  }

  Engine& engine_;
  Plan rows_;
};

void check_format(const ColumnSpec& spec) {
  const TimePattern pattern(spec.format);
  pattern.expect_readable();
  const Type type = spec.type.value_or(pattern.type()).type;
  if (widest(pattern.type(), type) != type || type == Type::Text) {
    throw Error(fmt::format("the format {} gives {}, not {}", in_quotes(spec.format),
                            type_name(pattern.type()), type_name(type)));
  }
}

}  // namespace

void check_spec(const ColumnSpec& spec) {
  try {
    const bool has_source = !spec.source.empty() || spec.position;
    if (spec.name.empty()) {
      throw Error("a name is needed");
    }
    if (!spec.formula.empty() && (has_source || !spec.format.empty())) {
      throw Error("a column with a formula is not read, so it has no source or format");
    }
    if (spec.default_value && !spec.type) {
      throw Error("a default needs a type");
    }
    if (spec.default_value && spec.type) {
      default_of(spec, *spec.type);
    }
    if (!spec.format.empty()) {
      check_format(spec);
    }
    for (const std::string& expression : {spec.formula, spec.check}) {
      if (!expression.empty()) {
        parse_expression(expression);
      }
    }
  } catch (const Error& error) {
    throw Error::usage(error.marked()).at(place_of(spec));
  }
}

Batch evaluate_constants(Engine& engine, const std::vector<Constant>& constants) {
  const auto schema = std::make_shared<Schema>();
  Batch values(1, {}, schema);
  for (const Constant& constant : constants) {
    try {
      Faults faults;
      const ExprPtr value = engine.row_binder(*schema).bind(parse_expression(constant.expression));
      values.add(evaluate(*value, values, faults));
      schema->push_back(value->field(constant.name));
      if (!faults.empty()) {
        throw Error(faults[0].cause);
      }
    } catch (const Error& error) {
      throw Error::usage(
          error.marked(),
          "a constant uses no columns; text goes in single quotes, as in \"feed='eod'\"")
          .at(Setting{"constant", constant.name});
    }
  }
  return values;
}

Dataset apply_rules(const Dataset& rows, std::vector<ColumnSpec> specs, Batch constants) {
  if (specs.empty() && constants.columns().empty()) {
    return rows;
  }
  return then(rows, [specs = std::move(specs), constants = std::move(constants)](Engine& engine,
                                                                                 Plan input) {
    return RuleBinder(engine, std::move(input)).bind(specs, constants);
  });
}

}  // namespace quern::detail
