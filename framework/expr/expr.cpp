#include "expr/expr.h"

#include <algorithm>
#include <map>
#include <set>

#include "columns/rows.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

// Fills in what follows from its parts.
ExprPtr sealed(Expr expr) {
  Digester digester;
  digester.add(expr.kind).add(expr.type).add(expr.column).add(expr.operation);
  if (expr.constant) {
    digester.add(*expr.constant);
  }
  expr.height = 1;
  expr.has_parameter = expr.kind == Expr::Kind::Parameter;
  for (const ExprPtr& argument : expr.arguments) {
    digester.add(argument->digest);
    expr.height = std::max(expr.height, argument->height + 1);
    expr.has_parameter = expr.has_parameter || argument->has_parameter;
    expr.calls_user = expr.calls_user || argument->calls_user;
  }
  expr.digest = digester.digest();
  return std::make_shared<const Expr>(std::move(expr));
}

template <class OnColumn>
void for_each_column(const Expr& expr, std::set<Digest>& seen, const OnColumn& on_column) {
  if (expr.kind == Expr::Kind::Column) {
    on_column(expr.column);
  } else if (!expr.is_shared || seen.insert(expr.digest).second) {
    for (const ExprPtr& argument : expr.arguments) {
      for_each_column(*argument, seen, on_column);
    }
  }
}

ExprPtr leaf_expr(Expr::Kind kind, const Field& field, std::size_t number) {
  return sealed({.kind = kind,
                 .type = field.type,
                 .text = field.name,
                 .column = number,
                 .bits = field.bits,
                 .meant = field.meant,
                 .keeps_spelling = field.keeps_spelling});
}

ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace,
                std::map<Digest, ExprPtr>& done) {
  if (const auto known = expr->is_shared ? done.find(expr->digest) : done.end();
      known != done.end()) {
    return known->second;
  }
  ExprPtr result = replace(expr);
  if (!result) {
    std::vector<ExprPtr> arguments = expr->arguments;
    for (ExprPtr& argument : arguments) {
      argument = rewrite(argument, replace, done);
    }
    result = with_arguments(expr, arguments);
  }
  return expr->is_shared ? done[expr->digest] = shared(result) : result;
}

}  // namespace

ExprPtr column_expr(const Schema& schema, std::size_t column) {
  return leaf_expr(Expr::Kind::Column, schema[column], column);
}

ExprPtr parameter_expr(const Field& field, std::size_t number) {
  return leaf_expr(Expr::Kind::Parameter, field, number);
}

ExprPtr int_constant(std::int64_t value, Type type) {
  Column column = int_column({&value, 1}, type);
  std::string text = value_text(column, 0);
  return constant_expr(std::move(column), std::move(text));
}

ExprPtr null_constant(Type type) { return constant_expr(null_column(type, 1), "null"); }

ExprPtr constant_expr(Column value, std::string text) {
  const Type type = value.type();
  return sealed({Expr::Kind::Constant, type, std::move(text), 0, share(std::move(value))});
}

ExprPtr call_expr(std::string_view operation, Type type, std::string text,
                  std::vector<ExprPtr> arguments, Kernel kernel, DependsOn depends_on) {
  return folded(sealed({.kind = Expr::Kind::Call,
                        .type = type,
                        .text = std::move(text),
                        .arguments = std::move(arguments),
                        .kernel = std::move(kernel),
                        .depends_on = std::move(depends_on),
                        .operation = digest_of_bytes(operation)}));
}

ExprPtr with_arguments(const ExprPtr& call, const std::vector<ExprPtr>& arguments) {
  if (arguments == call->arguments) {
    return call;
  }
  Expr copy = *call;
  copy.arguments = arguments;
  return sealed(std::move(copy));
}

ExprPtr shared(const ExprPtr& value) {
  if (value->kind != Expr::Kind::Call || value->is_shared) {
    return value;
  }
  const auto copy = std::make_shared<Expr>(*value);
  copy->is_shared = true;
  return copy;
}

ExprPtr folded(const ExprPtr& expr) {
  if (expr->kind != Expr::Kind::Call ||
      !std::ranges::all_of(expr->arguments,
                           [](const ExprPtr& part) { return part->constant != nullptr; })) {
    return expr;
  }
  Faults faults;
  const ColumnPtr value = evaluate(*expr, Batch(1), faults);
  return faults.empty() ? constant_expr(*value, expr->text) : expr;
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

void mark_columns(const Expr& expr, std::vector<bool>& used) {
  std::set<Digest> seen;
  for_each_column(expr, seen, [&](std::size_t column) { used[column] = true; });
}

std::vector<std::size_t> columns_in(const ExprPtr& expr) {
  std::set<Digest> seen;
  std::set<std::size_t> columns;
  for_each_column(*expr, seen, [&](std::size_t column) { columns.insert(column); });
  return {columns.begin(), columns.end()};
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

ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  std::map<Digest, ExprPtr> done;
  return rewrite(expr, replace, done);
}

// A column may be used many times, and what takes its place is then computed once.
ExprPtr substitute(const ExprPtr& expr, const std::vector<ExprPtr>& columns) {
  return rewrite(expr, [&](const ExprPtr& part) {
    return part->kind == Expr::Kind::Column ? shared(columns[part->column]) : nullptr;
  });
}

ExprPtr moved(const ExprPtr& expr, const std::function<std::size_t(std::size_t)>& place) {
  return rewrite(expr, [&](const ExprPtr& part) {
    return part->kind == Expr::Kind::Column
               ? leaf_expr(part->kind, part->field(part->text), place(part->column))
               : nullptr;
  });
}

std::vector<ExprPtr> conjuncts(const ExprPtr& condition) {
  if (condition->shape != Expr::Shape::And) {
    return {condition};
  }
  std::vector<ExprPtr> all;
  for (const ExprPtr& part : condition->arguments) {
    std::ranges::copy(conjuncts(part), std::back_inserter(all));
  }
  return all;
}

Selected all_columns(const Schema& schema) {
  Selected all{{}, schema};
  for (std::size_t i = 0; i < schema.size(); ++i) {
    all.values.push_back(column_expr(schema, i));
  }
  return all;
}

}  // namespace quern::detail
