#include "plan/joins.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "expr/compose.h"
#include "expr/loops.h"
#include "plan/build.h"
#include "plan/working_columns.h"

namespace quern::detail {
namespace {

// Null for a float that equals no integer.
ExprPtr as_whole_number(const ExprPtr& value) {
  return call_expr("as whole number", Type::Int64, value->text, {value},
                   [](const Batch& in, Faults&) {
                     Column out(Type::Int64, in.rows());
                     const auto values = in[0].floats();
                     for (std::size_t row = 0; row < values.size(); ++row) {
                       if (values[row] == std::trunc(values[row]) && values[row] >= -0x1p63 &&
                           values[row] < 0x1p63) {
                         out.ints()[row] = static_cast<std::int64_t>(values[row]);
                       } else {
                         out.set_null(row);
                       }
                     }
                     return out;
                   });
}

// As a condition, `a = b or (a is null and b is null)` is `a is not distinct from b`.
ExprPtr as_sameness(const ExprPtr& choice) {
  for (std::size_t i = 0; choice->arguments.size() == 2 && i < 2; ++i) {
    const ExprPtr& equal = choice->arguments[i];
    const std::vector<ExprPtr> nulls = conjuncts(choice->arguments[1 - i]);
    const auto is_tested = [&](const ExprPtr& value) {
      return std::ranges::any_of(nulls, [&](const ExprPtr& test) {
        return test->shape == Expr::Shape::IsNull && test->arguments[0]->digest == value->digest;
      });
    };
    if (equal->shape == Expr::Shape::Equal && nulls.size() == 2 &&
        equal->arguments[0]->digest != equal->arguments[1]->digest &&
        std::ranges::all_of(equal->arguments, is_tested)) {
      return applied("is not distinct from", equal->arguments);
    }
  }
  return nullptr;
}

// (a and b) or (a and c) is a and (b or c).
void add_factors(const ExprPtr& choice, std::vector<ExprPtr>& out) {
  if (const ExprPtr same = as_sameness(choice)) {
    out.push_back(same);
    return;
  }
  std::vector<std::vector<ExprPtr>> sides(choice->arguments.size());
  std::ranges::transform(choice->arguments, sides.begin(), conjuncts);
  std::set<Digest> common;
  for (const ExprPtr& part : sides[0]) {
    const auto has_it = [&](const std::vector<ExprPtr>& side) {
      return std::ranges::count(side, part->digest, &Expr::digest) != 0;
    };
    if (std::ranges::all_of(sides, has_it) && common.insert(part->digest).second) {
      out.push_back(part);
    }
  }
  std::vector<ExprPtr> rests;
  for (std::size_t i = 0; !common.empty() && i < sides.size(); ++i) {
    std::erase_if(sides[i], [&](const ExprPtr& part) { return common.contains(part->digest); });
    rests.push_back(all_hold(sides[i]));
  }
  out.push_back(common.empty() ? choice : any_holds(rests));
}

enum class JoinSides : std::uint8_t { Neither, Left, Right, Both };

JoinSides sides_in(const ExprPtr& value, std::size_t left_width) {
  const std::vector<std::size_t> used = columns_in(value);
  return used.empty()                 ? JoinSides::Neither
         : used.back() < left_width   ? JoinSides::Left
         : used.front() >= left_width ? JoinSides::Right
                                      : JoinSides::Both;
}

}  // namespace

std::vector<ExprPtr> factored(const std::vector<ExprPtr>& conditions) {
  std::vector<ExprPtr> parts;
  for (const ExprPtr& condition : conditions) {
    for (const ExprPtr& part : conjuncts(condition)) {
      part->shape == Expr::Shape::Or ? add_factors(part, parts) : parts.push_back(part);
    }
  }
  return parts;
}

std::optional<std::array<ExprPtr, 2>> equated(const ExprPtr& condition) {
  if (condition->shape != Expr::Shape::Equal && condition->shape != Expr::Shape::Same) {
    return std::nullopt;
  }
  std::array values = {condition->arguments[0], condition->arguments[1]};
  if (values[0]->type != values[1]->type) {
    if (condition->shape == Expr::Shape::Same) {
      return std::nullopt;
    }
    ExprPtr& fractional = values[values[0]->type == Type::Float64 ? 0 : 1];
    fractional = as_whole_number(fractional);
  }
  return values;
}

ExprPtr on_right(const Plan& left, const ExprPtr& value) {
  return moved(value, [&](std::size_t column) { return left.schema().size() + column; });
}

Plan join_on(Plan left, Plan right, Join step, const std::vector<ExprPtr>& conditions) {
  const std::size_t width = left.schema().size();
  const auto in_right = [width](const ExprPtr& value) {
    return moved(value, [width](std::size_t column) { return column - width; });
  };
  WorkingColumns left_columns(left.schema());
  WorkingColumns right_columns(right.schema());
  step = {.kind = step.kind, .is_free = step.is_free, .rows = step.rows};
  for (const ExprPtr& condition : factored(conditions)) {
    auto key = step.left_keys.size() < KeyTable::max_columns ? equated(condition) : std::nullopt;
    if (key && sides_in((*key)[0], width) == JoinSides::Right) {
      std::ranges::reverse(*key);
    }
    const JoinSides sides = sides_in(condition, width);
    if (key && sides_in((*key)[0], width) == JoinSides::Left &&
        sides_in((*key)[1], width) == JoinSides::Right) {
      step.left_keys.push_back(left_columns.column_for((*key)[0]));
      step.right_keys.push_back(right_columns.column_for(in_right((*key)[1])));
      step.matches_null.push_back(condition->shape == Expr::Shape::Same);
    } else if (sides == JoinSides::Left && !step.keeps_left()) {
      left = filter(std::move(left), condition);
    } else if (sides == JoinSides::Right && !step.keeps_right()) {
      right = filter(std::move(right), in_right(condition));
    } else if (!condition->constant || condition->constant->ints()[0] == 0) {
      step.conditions.push_back(condition);
    }
  }
  const std::size_t computed = left_columns.schema().size() - width;
  const auto place = [&](std::size_t column) {
    return column < width ? column : column + computed;
  };
  for (ExprPtr& condition : step.conditions) {
    condition = moved(condition, place);
  }
  std::vector<std::size_t> shown(width + (step.gives_pairs()              ? right.schema().size()
                                          : step.kind == Join::Kind::Mark ? 1
                                                                          : 0));
  for (std::size_t i = 0; i < shown.size(); ++i) {
    shown[i] = place(i);
  }
  const Plan joined = join(left_columns.compute(std::move(left)),
                           right_columns.compute(std::move(right)), std::move(step));
  return joined.schema().size() == shown.size() ? joined : pick(joined, shown);
}

std::vector<ExprPtr> conditions_of(const Plan& join) {
  const Join& step = *join.as<Join>();
  std::vector<ExprPtr> conditions;
  conditions.reserve(step.left_keys.size() + step.conditions.size());
  for (std::size_t i = 0; i < step.left_keys.size(); ++i) {
    conditions.push_back(applied(
        step.matches_null[i] ? "is not distinct from" : "=",
        {column_expr(join.input().schema(), step.left_keys[i]),
         on_right(join.input(), column_expr(join.inputs()[1].schema(), step.right_keys[i]))}));
  }
  conditions.insert(conditions.end(), step.conditions.begin(), step.conditions.end());
  return conditions;
}

}  // namespace quern::detail
