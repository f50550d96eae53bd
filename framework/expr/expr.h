#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "columns/digest.h"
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

/// An expression whose names and types are settled. It never changes, and threads share it.
struct Expr {
  /// A Parameter stands for a value from outside, numbered by `column`, until that replaces it.
  enum class Kind { Column, Constant, Call, Parameter };

  /// What is known of a call besides its kernel, so that filters can be taken apart.
  enum class Shape {
    Other,
    Rising,  ///< never gives less for a greater argument
    Less,    ///< < or <=
    Equal,
    Same,  ///< equal, or both null
    In,    ///< its one argument is among `list`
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

  /// Of a call: what its kernel does, with the constants that are built into it.
  Digest operation = {};
  /// Equal for expressions that compute the same in the same way, however they were spelt.
  Digest digest = {};
  /// Whether it stands in several places, and so is computed once for all.
  bool is_shared = false;
  bool calls_user = false;     ///< anywhere within it
  bool has_parameter = false;  ///< likewise
  std::size_t height = 1;

  /// For a column of its values.
  Field field(std::string name) const {
    return {std::move(name), type, false, bits, meant, keeps_spelling};
  }
};

ExprPtr column_expr(const Schema& schema, std::size_t column);
ExprPtr constant_expr(Column value, std::string text);
ExprPtr int_constant(std::int64_t value, Type type = Type::Int64);
ExprPtr null_constant(Type type);
ExprPtr parameter_expr(const Field& field, std::size_t number);

/// A call; or its value, if all arguments are constants and it has one. Kernels that may differ in
/// any result must differ in `operation`.
ExprPtr call_expr(std::string_view operation, Type type, std::string text,
                  std::vector<ExprPtr> arguments, Kernel kernel, DependsOn depends_on = {});

/// `call` of other arguments, of the same types.
ExprPtr with_arguments(const ExprPtr& call, const std::vector<ExprPtr>& arguments);

/// `value`, for use in several places.
ExprPtr shared(const ExprPtr& value);

/// `call` with that shape, unless it has become a constant.
ExprPtr shaped(const ExprPtr& call, Expr::Shape shape, ColumnPtr list = {});

/// The DependsOn of a function that handles nulls itself and uses all its arguments.
bool depends_on_all(const Batch& arguments, std::size_t argument, std::size_t row);

/// Computes expressions for one batch, and each shared part of them once.
class Evaluator {
 public:
  /// `batch` must outlive it.
  explicit Evaluator(const Batch& batch) : batch_(batch) {}

  /// Rows that have no value are null, and are added to `faults`.
  ColumnPtr operator()(const Expr& expr, Faults& faults);
  /// A column for each expression; an absent one for a null pointer.
  Batch operator()(const std::vector<ExprPtr>& exprs, Faults& faults);

 private:
  struct Known {
    Digest digest;
    ColumnPtr values;
    Faults faults;
  };

  ColumnPtr call(const Expr& expr, Faults& faults);

  const Batch& batch_;
  std::vector<Known> known_;  // the latest few
};

inline ColumnPtr evaluate(const Expr& expr, const Batch& batch, Faults& faults) {
  return Evaluator(batch)(expr, faults);
}
inline Batch evaluate(const std::vector<ExprPtr>& exprs, const Batch& batch, Faults& faults) {
  return Evaluator(batch)(exprs, faults);
}

/// Sets `used[c]` for each column c that `expr` reads.
void mark_columns(const Expr& expr, std::vector<bool>& used);
void mark_columns(const std::vector<ExprPtr>& exprs, std::vector<bool>& used);

/// The same as a list, ascending.
std::vector<std::size_t> columns_in(const ExprPtr& expr);

std::vector<Type> types_of(const std::vector<ExprPtr>& exprs);

/// `expr` with each part replaced for which `replace` gives one. It does not look inside those.
ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);

/// `expr` with `columns[c]` in place of each column c.
ExprPtr substitute(const ExprPtr& expr, const std::vector<ExprPtr>& columns);

/// `expr` for rows in which its columns stand at `place(c)`.
ExprPtr moved(const ExprPtr& expr, const std::function<std::size_t(std::size_t)>& place);

/// The value of a call whose arguments are constants, if it has one; else `expr`.
ExprPtr folded(const ExprPtr& expr);

/// The conditions that `condition` joins with `and`; or itself.
std::vector<ExprPtr> conjuncts(const ExprPtr& condition);

/// Expressions and the columns that they give.
struct Selected {
  std::vector<ExprPtr> values;
  Schema schema;
};

/// All columns, as they are.
Selected all_columns(const Schema& schema);

}  // namespace quern::detail
