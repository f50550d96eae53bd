#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "api/bind/steps.h"
#include "columns/calendar.h"
#include "columns/names.h"
#include "expr/cast.h"
#include "expr/compose.h"
#include "expr/loops.h"
#include "kernels/parse_value.h"
#include "plan/build.h"
#include "quern/clock.h"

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
      "exactly as float", Type::Float64, key->text, {key},
      [name = key->text](const Batch& in, Faults& faults) {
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

Plan with_keys_cast(Plan input, const std::vector<std::size_t>& keys,
                    const std::vector<Type>& types) {
  Selected all = all_columns(input.schema());
  for (std::size_t i = 0; i < types.size(); ++i) {
    Field& field = all.schema[keys[i]];
    if (std::ranges::count(keys, keys[i]) > 1) {
      throw Error(in_quotes(field.name) + " is named twice among the join's keys");
    }
    all.values[keys[i]] = cast_key(all.values[keys[i]], types[i]);
    field = {field.name, types[i], field.hidden};
  }
  return all.schema == input.schema() ? input : project(std::move(input), std::move(all));
}

Join::Kind kind_of(JoinKind kind) {
  switch (kind) {
    case JoinKind::Left: return Join::Kind::Left;
    case JoinKind::Right: return Join::Kind::Right;
    case JoinKind::Full: return Join::Kind::Full;
    case JoinKind::Semi: return Join::Kind::Semi;
    case JoinKind::Anti: return Join::Kind::Anti;
    default: return Join::Kind::Inner;
  }
}

bool has_name(const Schema& schema, std::string_view name) {
  return std::ranges::any_of(
      schema, [name](const Field& field) { return equal_ignoring_case(field.name, name); });
}

// The `left` columns of `joined`, then the `right` ones, which start at `start`, less `keys`.
Plan select_joined(Plan joined, const Schema& left, const Schema& right, std::size_t start,
                   const std::vector<std::size_t>& keys, const std::string& prefix) {
  Schema schema = left;
  std::vector<ExprPtr> values;
  values.reserve(schema.size());
  for (std::size_t i = 0; i < schema.size(); ++i) {
    values.push_back(column_expr(joined.schema(), i));
  }
  for (std::size_t i = 0; i < right.size(); ++i) {
    if (std::ranges::count(keys, i) == 0 && !right[i].hidden) {
      Field field = right[i];
      for (bool clashes = has_name(left, field.name); clashes;
           clashes = has_name(schema, field.name) || has_name(right, field.name)) {
        field.name = prefix + field.name;
      }
      schema.push_back(field);
      values.push_back(column_expr(joined.schema(), start + i));
    }
  }
  return project(std::move(joined), {std::move(values), std::move(schema)});
}

ExprPtr bind_side(Engine& engine, const Schema& schema, const Syntax& key, std::size_t side) {
  try {
    return engine.row_binder(schema).bind(side_of(key, side));
  } catch (const Error& error) {
    throw error.at(side_name(side));
  }
}

Field united(const Field& ours, const Field& theirs) {
  const Type type = widest(ours.type, theirs.type);
  if (type == Type::Text && ours.type != theirs.type && ours.type != Type::Null &&
      theirs.type != Type::Null) {
    throw Error(fmt::format("the column {} is {} on one side of a union and {} on the other",
                            in_quotes(ours.name), type_name(ours.type), type_name(theirs.type)),
                "cast one to the other's type");
  }
  Field field = ours.meant != Type::Null ? ours : theirs;
  field.name = ours.name;
  field.type = type;
  field.bits = ours.type == theirs.type ? std::max(ours.bits, theirs.bits) : std::uint8_t{64};
  return field;
}

// In nanoseconds.
std::int64_t span_of(const std::string& text, std::string_view what, Type type) {
  const auto period = parse_period(text, 0);
  if (!period || period->months != 0) {
    throw Error::usage(fmt::format("{} is not a {}", in_quotes(text), what),
                       "write a count and then ns, us, ms, s, m, h, d or w, as in 5s");
  }
  if (!is_temporal(type) && type != Type::Null) {
    throw Error(fmt::format("a {} needs times, and not {}", what, type_name(type)));
  }
  return period->nanos;
}

AsofRule asof_rule(const AsofOptions& options, Type type) {
  if (options.prefix.empty()) {
    throw Error::usage("the prefix of an as-of join is empty");
  }
  if (options.forward && type == Type::Text) {
    throw Error("an as-of join that looks forward needs times or numbers, and not text");
  }
  AsofRule rule{.is_strict = options.strict,
                .takes_first = options.forward,
                .counts_unmatched = options.counts_unmatched};
  if (!options.tolerance.empty()) {
    rule.tolerance = static_cast<std::uint64_t>(span_of(options.tolerance, "tolerance", type) /
                                                (type == Type::Date ? nanos_per_day : 1));
  }
  return rule;
}

// The result only serves to compare, and so may lie outside the range of its type.
ExprPtr earlier_by(const ExprPtr& time, const std::string& lag) {
  const std::int64_t nanos = span_of(lag, "lag", time->type);
  const std::int64_t units = time->type == Type::Date ? -floor_div(-nanos, nanos_per_day) : nanos;
  const auto earlier = [units](const Batch& in, Faults&) {
    return map_values<std::int64_t>(in[0].type(), in[0], [units](std::int64_t value) {
      return std::max(value, std::numeric_limits<std::int64_t>::min() + units) - units;
    });
  };
  return call_expr(fmt::format("earlier by {}", units), time->type, time->text, {time}, earlier);
}

}  // namespace

Plan bind_join(Plan left, Plan right, const std::vector<Item>& keys, JoinKind kind) {
  if (keys.empty() != (kind == JoinKind::Cross)) {
    throw Error::usage("a cross join has no keys, and every other join has some");
  }
  right = without_hidden(std::move(right));
  Join step{kind_of(kind), {}, {}};
  std::vector<Type> types;
  for (const Item& key : keys) {
    refuse_alias(key);
    step.left_keys.push_back(find_key(left.schema(), key.syntax, 0));
    step.right_keys.push_back(find_key(right.schema(), key.syntax, 1));
    types.push_back(common_type(key.syntax, left.schema()[step.left_keys.back()].type,
                                right.schema()[step.right_keys.back()].type));
  }
  right = with_keys_cast(std::move(right), step.right_keys, types);
  if (kind == JoinKind::Semi || kind == JoinKind::Anti) {  // The left's rows stay as they are.
    WorkingColumns columns(left.schema());
    for (std::size_t i = 0; i < types.size(); ++i) {
      step.left_keys[i] =
          columns.column_for(cast_key(column_expr(left.schema(), step.left_keys[i]), types[i]));
    }
    return first_columns(join(columns.compute(left), std::move(right), std::move(step)),
                         left.schema().size());
  }
  left = with_keys_cast(std::move(left), step.left_keys, types);
  const std::size_t width = left.schema().size();
  Plan joined = join(left, right, step);
  if (step.keeps_right()) {  // A key takes its value from whichever side has the row.
    Selected all = all_columns(joined.schema());
    for (std::size_t i = 0; i < types.size(); ++i) {
      ExprPtr& key = all.values[step.left_keys[i]];
      key = applied("coalesce", {key, all.values[width + step.right_keys[i]]});
    }
    joined = project(joined, std::move(all));
  }
  return select_joined(joined, left.schema(), right.schema(), width, step.right_keys, "right_");
}

std::vector<Plan> with_common_types(std::vector<Plan> inputs) {
  Schema schema = inputs[0].schema();
  for (const Plan& input : inputs) {
    std::ranges::transform(schema, input.schema(), schema.begin(), united);
  }
  for (Plan& input : inputs) {
    Selected selected{all_columns(input.schema()).values, schema};
    for (std::size_t i = 0; i < schema.size(); ++i) {
      selected.values[i] = cast_key(selected.values[i], schema[i].type);
    }
    input = input.schema() == schema ? input : project(input, std::move(selected));
  }
  return inputs;
}

Plan bind_union(Plan first, Plan second) {
  first = without_hidden(std::move(first));
  second = without_hidden(std::move(second));
  const Schema& ours = first.schema();
  const Schema& theirs = second.schema();
  std::vector<std::size_t> matches;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const std::optional<std::size_t> match =
        i < theirs.size() && theirs[i].name == ours[i].name ? i : find_field(theirs, ours[i].name);
    if (ours.size() != theirs.size() || !match || std::ranges::count(matches, *match) != 0) {
      throw Error(fmt::format("the two sides of a union have different columns: {}; and {}",
                              list_fields(ours), list_fields(theirs)),
                  "select the same names from both");
    }
    matches.push_back(*match);
  }
  const std::vector<Plan> inputs = with_common_types({first, pick(second, matches)});
  return {Union{}, inputs, inputs[0].schema()};
}

Plan bind_asof_join(Engine& engine, Plan left_rows, Plan right_rows, const std::vector<Item>& keys,
                    const AsofOptions& options) {
  const Schema left_schema = left_rows.schema();
  const Schema right_schema = right_rows.schema();
  WorkingColumns left_columns(left_schema);
  WorkingColumns right_columns(right_schema);
  AsofJoin step;
  std::vector<std::size_t> plain_keys;  // of the right
  SortKeys order;
  for (const Item& key : keys) {
    refuse_alias(key);
    ExprPtr ours = bind_side(engine, left_schema, key.syntax, 0);
    ExprPtr theirs = bind_side(engine, right_schema, key.syntax, 1);
    const Type type = common_type(key.syntax, ours->type, theirs->type);
    if (theirs->kind == Expr::Kind::Column && &key != &keys.back()) {
      plain_keys.push_back(theirs->column);
    }
    ours = cast_key(ours, type);
    theirs = cast_key(theirs, type);
    if (options.forward) {
      order.push_back({left_columns.column_for(ours)});
    }
    if (&key == &keys.back()) {
      step.rule = asof_rule(options, type);
      ours = options.forward ? turned_around(ours) : ours;
      theirs = options.forward ? turned_around(theirs) : theirs;
      ours = options.lag.empty() ? ours : earlier_by(ours, options.lag);
    }
    step.left_keys.push_back(left_columns.column_for(ours));
    step.right_keys.push_back(right_columns.column_for(theirs));
  }
  const Plan joined = asof_join(left_columns.compute(std::move(left_rows)),
                                right_columns.compute(std::move(right_rows)), std::move(step));
  return select_joined(options.forward ? passing(joined, Sort{order}) : joined, left_schema,
                       right_schema, left_columns.schema().size(), plain_keys, options.prefix);
}

}  // namespace quern::detail
