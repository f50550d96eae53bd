#include "expr/expr.h"

#include <algorithm>

#include "columns/rows.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

bool has_null(const Batch& batch, std::size_t row) {
  return std::ranges::any_of(batch.columns(),
                             [row](const ColumnPtr& column) { return column->is_null(row); });
}

ColumnPtr evaluate_call(const Expr& expr, const Batch& batch, Faults& faults) {
  Batch arguments(batch.rows());
  std::vector<Faults> argument_faults(expr.arguments.size());
  for (std::size_t i = 0; i < expr.arguments.size(); ++i) {
    arguments.add(evaluate(*expr.arguments[i], batch, argument_faults[i]));
  }
  Faults own_faults;
  Column result = expr.kernel(arguments, own_faults);
  for (std::size_t i = 0; i < argument_faults.size(); ++i) {
    if (!expr.depends_on) {
      add_nulls(result, arguments[i]);
    }
    for (Fault& fault : argument_faults[i]) {
      if (!expr.depends_on || expr.depends_on(arguments, i, fault.row)) {
        result.set_null(fault.row);
        faults.push_back(std::move(fault));
      }
    }
  }
  for (Fault& fault : own_faults) {
    if (expr.depends_on || !has_null(arguments, fault.row)) {
      result.set_null(fault.row);
      faults.push_back(std::move(fault));
    }
  }
  return share(std::move(result));
}

}  // namespace

ExprPtr column_expr(const Schema& schema, std::size_t column) {
  const Field& field = schema[column];
  return std::make_shared<const Expr>(Expr{.kind = Expr::Kind::Column,
                                           .type = field.type,
                                           .text = field.name,
                                           .column = column,
                                           .bits = field.bits,
                                           .meant = field.meant,
                                           .keeps_spelling = field.keeps_spelling});
}

ExprPtr constant_expr(Column value, std::string text) {
  const Type type = value.type();
  return std::make_shared<const Expr>(
      Expr{Expr::Kind::Constant, type, std::move(text), 0, share(std::move(value))});
}

ExprPtr call_expr(Type type, std::string text, std::vector<ExprPtr> arguments, Kernel kernel,
                  DependsOn depends_on) {
  Expr call{Expr::Kind::Call,  type,
            std::move(text),   0,
            nullptr,           std::move(arguments),
            std::move(kernel), std::move(depends_on)};
  // `between` and the like use an operand twice, so nesting them doubles the work each time.
  constexpr std::size_t most_steps = 1 << 20;
  for (const ExprPtr& argument : call.arguments) {
    call.steps += argument->steps;
  }
  if (call.steps > most_steps) {
    throw Error("the expression takes more than the limit of 1,048,576 steps for a row");
  }
  if (std::ranges::all_of(call.arguments,
                          [](const ExprPtr& argument) { return argument->constant != nullptr; })) {
    Faults faults;
    const ColumnPtr value = evaluate_call(call, Batch(1), faults);
    if (faults.empty()) {
      return constant_expr(*value, call.text);
    }
  }
  return std::make_shared<const Expr>(std::move(call));
}

ExprPtr shaped(const ExprPtr& call, Expr::Shape shape, ColumnPtr list) {
  if (call->kind != Expr::Kind::Call) {
    return call;
  }
  const auto copy = std::make_shared<Expr>(*call);
  copy->shape = shape;
  copy->list = std::move(list);
  return copy;
}

bool depends_on_all(const Batch& /*arguments*/, std::size_t /*argument*/, std::size_t /*row*/) {
  return true;
}

ColumnPtr evaluate(const Expr& expr, const Batch& batch, Faults& faults) {
  switch (expr.kind) {
    case Expr::Kind::Column: return batch.columns()[expr.column];
    case Expr::Kind::Constant: return share(repeat(*expr.constant, 0, batch.rows()));
    default: return evaluate_call(expr, batch, faults);
  }
}

Batch evaluate(const std::vector<ExprPtr>& exprs, const Batch& batch, Faults& faults) {
  Batch out(batch.rows());
  for (const ExprPtr& expr : exprs) {
    out.add(expr ? evaluate(*expr, batch, faults) : nullptr);
  }
  return out;
}

void mark_columns(const Expr& expr, std::vector<bool>& used) {
  if (expr.kind == Expr::Kind::Column) {
    used[expr.column] = true;
  }
  mark_columns(expr.arguments, used);
}

void mark_columns(const std::vector<ExprPtr>& exprs, std::vector<bool>& used) {
  for (const ExprPtr& expr : exprs) {
    if (expr) {
      mark_columns(*expr, used);
    }
  }
}

std::vector<Type> types_of(const std::vector<ExprPtr>& exprs) {
  std::vector<Type> types;
  types.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) {
    types.push_back(expr->type);
  }
  return types;
}

ExprPtr substitute(const ExprPtr& expr, const std::vector<ExprPtr>& columns) {
  if (expr->kind == Expr::Kind::Column) {
    return columns[expr->column];
  }
  auto copy = std::make_shared<Expr>(*expr);
  for (ExprPtr& argument : copy->arguments) {
    argument = substitute(argument, columns);
  }
  return copy;
}

}  // namespace quern::detail
