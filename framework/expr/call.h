#pragma once

#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "expr/expr.h"
#include "expr/syntax/syntax.h"

namespace quern::detail {

/// A call whose arguments are bound. A function's definition checks and converts them through it.
/// Its methods throw an Error that points at the call or the argument.
class Call {
 public:
  static constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

  Call(const Syntax& syntax, std::vector<ExprPtr> arguments);

  const std::string& name() const { return name_; }
  std::string written() const { return syntax_.in_short(); }
  const std::vector<ExprPtr>& arguments() const { return arguments_; }
  std::size_t size() const { return arguments_.size(); }
  Type type(std::size_t i) const { return arguments_[i]->type; }

  void expect_count(std::size_t least, std::size_t most) const;
  void expect_count(std::size_t count) const { expect_count(count, count); }

  /// Converts an argument where nothing is lost: null to any type, an integer to a float, a date to
  /// a timestamp, and text by reading it.
  void convert(std::size_t i, Type type);

  /// Expects an argument for each of `types`, less up to `optional` at the end, and converts them.
  void convert_all(const std::vector<Type>& types, std::size_t optional = 0);

  /// Converts an argument to int64 or float64, and returns which.
  Type convert_to_number(std::size_t i);

  /// Converts an argument to a date, time, timestamp or instant, and returns which. Constant text
  /// is what it spells, and other text a timestamp.
  Type convert_to_temporal(std::size_t i);

  /// Converts the listed arguments to one type that holds them all, and returns it.
  Type unify(const std::vector<std::size_t>& indices);
  Type unify();

  /// Replaces an argument by any cast of it that exists.
  void cast(std::size_t i, Type type);

  /// The one-row value of an argument that must be a constant of this type and not null.
  const Column& constant(std::size_t i, Type type);

  /// Keeps the first `count` arguments, once the others are built into the kernel.
  void keep(std::size_t count) { arguments_.resize(count); }

  void swap_arguments() { std::swap(arguments_[0], arguments_[1]); }

  /// A call in the same place with other arguments, to define one function by another.
  Call with(std::vector<ExprPtr> arguments) const { return as(name_, std::move(arguments)); }
  /// The same for a definition that goes by its name.
  Call as(std::string name, std::vector<ExprPtr> arguments) const {
    return {syntax_, std::move(name), std::move(arguments), origin_};
  }

  /// Readies an argument that the definition uses several times.
  void share(std::size_t i) { arguments_[i] = shared(arguments_[i]); }

  /// Stands for the next thing that the definition makes: the function, the types and constants
  /// that it was called with, and how many things it has made before.
  Digest next_operation() const;

  ExprPtr make(Type type, Kernel kernel, DependsOn depends_on = {}) const;

  /// The same for a kernel of the user's. It counts as such even if it is computed at once.
  ExprPtr make_users(Type type, Kernel kernel, DependsOn depends_on) const;

  [[noreturn]] void fail(std::string_view cause, std::string_view hint = {}) const;
  [[noreturn]] void fail_at(std::size_t i, std::string_view cause,
                            std::string_view hint = {}) const;

 private:
  struct Origin {
    Digest digest;
    std::size_t made = 0;
  };

  Call(const Syntax& syntax, std::string name, std::vector<ExprPtr> arguments,
       std::shared_ptr<Origin> origin)
      : syntax_(syntax),
        name_(std::move(name)),
        arguments_(std::move(arguments)),
        origin_(std::move(origin)) {}

  const Syntax& syntax_;
  std::string name_;
  std::vector<ExprPtr> arguments_;
  std::shared_ptr<Origin> origin_;
};

using Definition = std::function<ExprPtr(Call&)>;

/// Scalar functions and operators by name, in lower case.
using Functions = std::map<std::string, Definition, std::less<>>;

}  // namespace quern::detail
