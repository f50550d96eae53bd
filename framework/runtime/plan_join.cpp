#include <fmt/format.h>

#include <algorithm>

#include "columns/calendar.h"
#include "columns/names.h"
#include "expr/cast.h"
#include "expr/loops.h"
#include "kernels/parse_value.h"
#include "quern/clock.h"
#include "runtime/binding.h"
#include "runtime/planner.h"
#include "runtime/steps.h"

namespace quern::detail {
namespace {

// A key is the same on both sides, or "left = right".
const Syntax& side_of(const Syntax& key, std::size_t side) {
  const bool is_pair = key.kind == Syntax::Kind::Call && (key.text == "=" || key.text == "==");
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the keys outlive the planning.
  return is_pair ? key.arguments[side] : key;
}

std::string_view side_name(std::size_t side) {
  return side == 0 ? "the join's left side" : "the join's right side";
}

void refuse_alias(const Item& key) {
  if (!key.alias.empty()) {
    throw key.syntax.point_at(
        Error("a join's key cannot be renamed here", "for two names, write left = right"));
  }
}

const Syntax& name_in(const Syntax& key, std::size_t side) {
  const Syntax& name = side_of(key, side);
  if (name.kind != Syntax::Kind::Name) {
    throw name.point_at(Error("a join's key is a column's name, or two with = between them"));
  }
  return name;
}

std::size_t find_key(const Schema& schema, const Syntax& key, std::size_t side) {
  const Syntax& name = name_in(key, side);
  try {
    return field_index(schema, name.text);
  } catch (const Error& error) {
    throw name.point_at(error.at(side_name(side)));
  }
}

// Text does not match a number, since "0700" and "700" could be one code or two.
Type common_type(const Syntax& key, Type left, Type right) {
  const Type common = widest(left, right);
  if (common == Type::Text && left != right && left != Type::Null && right != Type::Null) {
    throw key.point_at(Error(fmt::format("this key is {} on the left and {} on the right",
                                         type_name(left), type_name(right)),
                             "give both one type, with " + setting("type") + " or " +
                                 mark({.name = "type", .input = "right"})));
  }
  return common;
}

// A rounded key would match its neighbours.
ExprPtr exactly_as_float(const ExprPtr& key) {
  return call_expr(
      Type::Float64, key->text, {key}, [name = key->text](const Batch& in, Faults& faults) {
        return tabulate(Type::Float64, in.rows(), [&, values = in[0].ints()](std::size_t row) {
          const auto rounded = static_cast<double>(values[row]);
          if (static_cast<long double>(values[row]) != rounded) {
            add_fault(faults, row,
                      fmt::format("the key {} is float64 on the other side, and no float64 is {}",
                                  in_quotes(name), values[row]));
          }
          return rounded;
        });
      });
}

ExprPtr cast_key(const ExprPtr& key, Type type) {
  return key->type == Type::Int64 && type == Type::Float64 ? exactly_as_float(key)
                                                           : cast_expr(key, type);
}

void cast_keys(JoinInput& input, const std::vector<Type>& types) {
  Schema schema = input.rows->schema();
  std::vector<ExprPtr> values;
  values.reserve(schema.size());
  for (std::size_t i = 0; i < schema.size(); ++i) {
    values.push_back(column_expr(schema, i));
  }
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::size_t key = input.keys[i];
    if (std::ranges::count(input.keys, key) > 1) {
      throw Error(in_quotes(schema[key].name) + " is named twice among the join's keys");
    }
    values[key] = cast_key(values[key], types[i]);
    schema[key] = {schema[key].name, types[i], schema[key].hidden};
  }
  if (schema != input.rows->schema()) {
    input.rows = project(std::move(input.rows), std::move(values), std::move(schema));
  }
}

bool has_name(const Schema& schema, std::string_view name) {
  return std::ranges::any_of(
      schema, [name](const Field& field) { return equal_ignoring_case(field.name, name); });
}

// The `left` columns of `joined`, then the `right` ones, which start at `start`, less `keys`.
OperatorPtr select_joined(OperatorPtr joined, const Schema& left, const Schema& right,
                          std::size_t start, const std::vector<std::size_t>& keys,
                          const std::string& prefix) {
  Schema schema = left;
  std::vector<ExprPtr> values;
  values.reserve(schema.size());
  for (std::size_t i = 0; i < schema.size(); ++i) {
    values.push_back(column_expr(joined->schema(), i));
  }
  for (std::size_t i = 0; i < right.size(); ++i) {
    if (std::ranges::count(keys, i) == 0 && !right[i].hidden) {
      Field field = right[i];
      for (bool clashes = has_name(left, field.name); clashes;
           clashes = has_name(schema, field.name) || has_name(right, field.name)) {
        field.name = prefix + field.name;
      }
      schema.push_back(field);
      values.push_back(column_expr(joined->schema(), start + i));
    }
  }
  return project(std::move(joined), std::move(values), std::move(schema));
}

ExprPtr bind_side(Engine& engine, const Schema& schema, const Syntax& key, std::size_t side) {
  try {
    return row_binder(engine, schema).bind(side_of(key, side));
  } catch (const Error& error) {
    throw error.at(side_name(side));
  }
}

AsofRule asof_rule(const AsofOptions& options, Type type) {
  if (options.prefix.empty()) {
    throw Error::usage("the prefix of an as-of join is empty");
  }
  AsofRule rule{.is_strict = options.strict};
  if (options.tolerance.empty()) {
    return rule;
  }
  const auto period = parse_period(options.tolerance, 0);
  if (!period || period->months != 0) {
    throw Error::usage(in_quotes(options.tolerance) + " is not a tolerance",
                       "write a count and then ns, us, ms, s, m, h, d or w, as in 5s");
  }
  if (!is_temporal(type) && type != Type::Null) {
    throw Error(fmt::format("a tolerance needs times, and not {}", type_name(type)));
  }
  rule.tolerance =
      static_cast<std::uint64_t>(period->nanos / (type == Type::Date ? nanos_per_day : 1));
  return rule;
}

}  // namespace

OperatorPtr plan_join(Engine& engine, OperatorPtr left_rows, OperatorPtr right_rows,
                      const std::vector<Item>& keys, JoinKind kind) {
  JoinInput left{std::move(left_rows), {}, kind == JoinKind::Left || kind == JoinKind::Full};
  JoinInput right{
      without_hidden(std::move(right_rows)), {}, kind == JoinKind::Right || kind == JoinKind::Full};
  std::vector<Type> types;
  for (const Item& key : keys) {
    refuse_alias(key);
    left.keys.push_back(find_key(left.rows->schema(), key.syntax, 0));
    right.keys.push_back(find_key(right.rows->schema(), key.syntax, 1));
    types.push_back(common_type(key.syntax, left.rows->schema()[left.keys.back()].type,
                                right.rows->schema()[right.keys.back()].type));
  }
  cast_keys(left, types);
  cast_keys(right, types);
  const Schema left_schema = left.rows->schema();
  const Schema right_schema = right.rows->schema();
  const std::vector<std::size_t> right_keys = right.keys;
  return select_joined(join(engine, std::move(left), std::move(right)), left_schema, right_schema,
                       left_schema.size() + 1, right_keys, "right_");
}

OperatorPtr plan_asof_join(Engine& engine, OperatorPtr left_rows, OperatorPtr right_rows,
                           const std::vector<Item>& keys, const AsofOptions& options) {
  const Schema left_schema = left_rows->schema();
  const Schema right_schema = right_rows->schema();
  WorkingColumns left_columns(left_schema);
  WorkingColumns right_columns(right_schema);
  JoinInput left{nullptr, {}, true};
  JoinInput right{nullptr, {}, false};
  std::vector<std::size_t> plain_keys;  // of the right
  Type type = Type::Null;
  for (const Item& key : keys) {
    refuse_alias(key);
    const ExprPtr ours = bind_side(engine, left_schema, key.syntax, 0);
    const ExprPtr theirs = bind_side(engine, right_schema, key.syntax, 1);
    type = common_type(key.syntax, ours->type, theirs->type);
    left.keys.push_back(left_columns.column_for(cast_key(ours, type)));
    right.keys.push_back(right_columns.column_for(cast_key(theirs, type)));
    if (theirs->kind == Expr::Kind::Column && &key != &keys.back()) {
      plain_keys.push_back(theirs->column);
    }
  }
  left.rows = left_columns.compute(std::move(left_rows));
  right.rows = right_columns.compute(std::move(right_rows));
  return select_joined(
      asof_join(engine, std::move(left), std::move(right), asof_rule(options, type)), left_schema,
      right_schema, left_columns.schema().size(), plain_keys, options.prefix);
}

}  // namespace quern::detail
