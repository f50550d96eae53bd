#include <fmt/core.h>

#include <algorithm>

#include "columns/names.h"
#include "expr/cast.h"
#include "expr/loops.h"
#include "kernels/parse_value.h"
#include "runtime/planner.h"
#include "runtime/steps.h"

namespace quern::detail {
namespace {

// A key is a name that both sides have, or "left = right".
const Syntax& name_in(const Syntax& key, std::size_t side) {
  const bool is_pair = key.kind == Syntax::Kind::Call && (key.text == "=" || key.text == "==");
  const Syntax& name = is_pair ? key.arguments[side] : key;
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
    throw name.point_at(error.at(side == 0 ? "the join's left side" : "the join's right side"));
  }
}

// Text does not match a number, since "0700" and "700" could be one code or two.
Type common_type(const Syntax& key, Type left, Type right) {
  const Type common = widest(left, right);
  if (common == Type::Text && left != right && left != Type::Null && right != Type::Null) {
    throw key.point_at(Error(fmt::format("this key is {} on the left and {} on the right",
                                         type_name(left), type_name(right)),
                             "give both one type, with --type or --right-type"));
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

void cast_keys(JoinInput& input, const std::vector<Type>& types) {
  Schema schema = input.rows->schema();
  std::vector<ExprPtr> values;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    values.push_back(column_expr(schema, i));
  }
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::size_t key = input.keys[i];
    if (std::ranges::count(input.keys, key) > 1) {
      throw Error(in_quotes(schema[key].name) + " is named twice among the join's keys");
    }
    const bool may_round = schema[key].type == Type::Int64 && types[i] == Type::Float64;
    values[key] = may_round ? exactly_as_float(values[key]) : cast_expr(values[key], types[i]);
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

}  // namespace

OperatorPtr plan_join(Engine& engine, OperatorPtr left_rows, OperatorPtr right_rows,
                      const std::vector<Item>& keys, JoinKind kind) {
  JoinInput left{std::move(left_rows), {}, kind == JoinKind::Left || kind == JoinKind::Full};
  JoinInput right{
      without_hidden(std::move(right_rows)), {}, kind == JoinKind::Right || kind == JoinKind::Full};
  std::vector<Type> types;
  for (const Item& key : keys) {
    if (!key.alias.empty()) {
      throw key.syntax.point_at(
          Error("a join's key cannot be renamed here", "for two names, write left = right"));
    }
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
  OperatorPtr joined = join(engine, std::move(left), std::move(right));

  Schema schema = left_schema;
  std::vector<ExprPtr> values;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    values.push_back(column_expr(joined->schema(), i));
  }
  for (std::size_t i = 0; i < right_schema.size(); ++i) {
    if (std::ranges::count(right_keys, i) == 0) {
      Field field = right_schema[i];
      for (bool clashes = has_name(left_schema, field.name); clashes;
           clashes = has_name(schema, field.name) || has_name(right_schema, field.name)) {
        field.name = "right_" + field.name;
      }
      schema.push_back(field);
      values.push_back(column_expr(joined->schema(), left_schema.size() + 1 + i));
    }
  }
  return project(std::move(joined), std::move(values), std::move(schema));
}

}  // namespace quern::detail
