// Marks the calls that a step makes more than once, so that it computes them once for a batch.

#include <map>

#include "optimizer/rules.h"
#include "plan/expressions.h"

namespace quern::detail {
namespace {

using Uses = std::map<Digest, std::size_t>;

// What lies inside a repeated call is computed once anyway.
void count_uses(const ExprPtr& expr, Uses& uses) {
  if (expr && expr->kind == Expr::Kind::Call && ++uses[expr->digest] == 1) {
    for (const ExprPtr& argument : expr->arguments) {
      count_uses(argument, uses);
    }
  }
}

ExprPtr marked(const ExprPtr& expr, const Uses& uses, std::map<Digest, ExprPtr>& done) {
  if (!expr || expr->kind != Expr::Kind::Call) {
    return expr;
  }
  ExprPtr& result = done[expr->digest];
  if (!result) {
    std::vector<ExprPtr> arguments = expr->arguments;
    for (ExprPtr& argument : arguments) {
      argument = marked(argument, uses, done);
    }
    result = with_arguments(expr, arguments);
    result = uses.at(expr->digest) > 1 ? shared(result) : result;
  }
  return result;
}

}  // namespace

Plan share_subexpressions(const Plan& plan) {
  return bottom_up(plan, [](const Plan& step) {
    std::vector<ExprPtr> exprs = expressions_of(step);
    Uses uses;
    for (const ExprPtr& expr : exprs) {
      count_uses(expr, uses);
    }
    std::map<Digest, ExprPtr> done;
    for (ExprPtr& expr : exprs) {
      expr = marked(expr, uses, done);
    }
    return with_expressions(step, exprs);
  });
}

}  // namespace quern::detail
