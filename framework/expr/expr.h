#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "columns/fault.h"
#include "quern/batch.h"

namespace quern::detail {

/// Computes a function for a batch of arguments. For a row that it cannot compute it adds a fault.
using Kernel = std::function<Column(const Batch& arguments, Faults& faults)>;

/// Whether a row's result depends on this argument, so that a fault in the argument counts.
using DependsOn =
    std::function<bool(const Batch& arguments, std::size_t argument, std::size_t row)>;

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

/// An expression whose names and types are settled. Threads share it.
struct Expr {
  enum class Kind { Column, Constant, Call };

  /// What is known of a call besides its kernel, so that filters can be taken apart.
  enum class Shape {
    Other,
    Rising,  ///< never gives less for a greater argument
    Less,    ///< < or <=
    Equal,
    In,  ///< its one argument is among `list`
    And,
    Or,
    Not,
    IsNull,
  };

  Kind kind = Kind::Column;
  Type type = Type::Null;
  std::string text = {};  ///< as it was written; of a column, its name

  std::size_t column = 0;
  ColumnPtr constant = {};  ///< one row

  std::vector<ExprPtr> arguments = {};
  Kernel kernel = {};
  /// Empty for most functions, which give null if any argument is null: there the kernel sees 0 or
  /// empty text, and its result or fault is discarded. If set, the kernel handles nulls itself.
  DependsOn depends_on = {};
  Shape shape = Shape::Other;
  ColumnPtr list = {};      ///< sorted
  std::uint8_t bits = 64;   ///< of a column, as in its Field
  Type meant = Type::Null;  ///< likewise, and of a call that passes such a column's values on
  bool keeps_spelling = false;
  std::size_t steps = 1;  ///< that evaluating it takes

  /// For a column of its values.
  Field field(std::string name) const {
    return {std::move(name), type, false, bits, meant, keeps_spelling};
  }
};

ExprPtr column_expr(const Schema& schema, std::size_t column);
ExprPtr constant_expr(Column value, std::string text);

/// A call; or its value, if all arguments are constants and it has one.
ExprPtr call_expr(Type type, std::string text, std::vector<ExprPtr> arguments, Kernel kernel,
                  DependsOn depends_on = {});

/// `call` with that shape, unless it has become a constant.
ExprPtr shaped(const ExprPtr& call, Expr::Shape shape, ColumnPtr list = {});

/// The DependsOn of a function that handles nulls itself and uses all its arguments.
bool depends_on_all(const Batch& arguments, std::size_t argument, std::size_t row);

/// The values for `batch`. Rows that have none are null, and are added to `faults`.
ColumnPtr evaluate(const Expr& expr, const Batch& batch, Faults& faults);

/// A column for each expression; an absent one for a null pointer.
Batch evaluate(const std::vector<ExprPtr>& exprs, const Batch& batch, Faults& faults);

/// Sets `used[c]` for each column c that `expr` reads.
void mark_columns(const Expr& expr, std::vector<bool>& used);
void mark_columns(const std::vector<ExprPtr>& exprs, std::vector<bool>& used);

std::vector<Type> types_of(const std::vector<ExprPtr>& exprs);

/// `expr` with `columns[c]` in place of each column c.
ExprPtr substitute(const ExprPtr& expr, const std::vector<ExprPtr>& columns);

}  // namespace quern::detail
