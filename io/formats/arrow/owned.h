#pragma once

#include <utility>

namespace quern::detail::arrow {

/// One of the interface's structs, which is released when this goes. They may be moved bit by bit.
template <class Struct>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : value_(std::exchange(other.value_, {})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Owned() {
    if (value_.release != nullptr) {
      value_.release(&value_);
    }
  }

  explicit operator bool() const { return value_.release != nullptr; }
  Struct& operator*() { return value_; }
  const Struct& operator*() const { return value_; }
  Struct* operator->() { return &value_; }
  const Struct* operator->() const { return &value_; }

 private:
  Struct value_{};
};

}  // namespace quern::detail::arrow
