// Computes the calls whose arguments have become constants as conditions moved past constant
// columns. A condition that is true goes, and one that is not leaves nothing to read.

#include <algorithm>
#include <map>

#include "optimizer/rules.h"
#include "plan/build.h"
#include "plan/expressions.h"

namespace quern::detail {
namespace {

ExprPtr fold(const ExprPtr& expr, std::map<Digest, ExprPtr>& done) {
  if (expr->kind != Expr::Kind::Call) {
    return expr;
  }
  if (const auto known = expr->is_shared ? done.find(expr->digest) : done.end();
      known != done.end()) {
    return known->second;
  }
  std::vector<ExprPtr> arguments = expr->arguments;
  for (ExprPtr& argument : arguments) {
    argument = fold(argument, done);
  }
  const ExprPtr result = folded(with_arguments(expr, arguments));
  return expr->is_shared ? done[expr->digest] = result : result;
}

bool is_always(const ExprPtr& condition, bool outcome) {
  return condition->constant && (condition->constant->ints()[0] != 0) == outcome;
}

template <class Step>
Plan settle_conditions(const Plan& plan, Step step) {
  std::erase_if(step.conditions,
                [](const ExprPtr& condition) { return is_always(condition, true); });
  if (std::ranges::any_of(step.conditions,
                          [](const ExprPtr& condition) { return is_always(condition, false); })) {
    return passing(plan, Limit{0}).with(plan.needs());
  }
  return step.conditions.empty() && !plan.inputs().empty() ? plan.input().with(plan.needs())
                                                           : plan.with(std::move(step));
}

}  // namespace

Plan fold_constants(const Plan& plan) {
  return bottom_up(plan, [](const Plan& step) {
    std::vector<ExprPtr> exprs = expressions_of(step);
    std::map<Digest, ExprPtr> done;
    for (ExprPtr& expr : exprs) {
      expr = expr ? fold(expr, done) : expr;
    }
    const Plan result = with_expressions(step, exprs);
    if (const auto* read = result.as<Read>()) {
      return settle_conditions(result, *read);
    }
    const auto* own = result.as<Filter>();
    return own != nullptr && own->reason.empty() ? settle_conditions(result, *own) : result;
  });
}

}  // namespace quern::detail
