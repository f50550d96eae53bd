#pragma once

#include <utility>

namespace quern::detail {

/// Gives a variable another value until the end of a scope.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, T value)
      : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = std::move(before_); }

 private:
  T& variable_;
  T before_;
};

}  // namespace quern::detail
