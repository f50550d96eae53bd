#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "columns/wire.h"

namespace quern::detail {

/// A hash so long that equal digests mean equal values.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;
  std::string text() const;
};

/// Gathers the parts of a value, in order, for its digest.
class Digester {
 public:
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Digest>
  Digester& add(T value) {
    put(bytes_, value);
    return *this;
  }
  Digester& add(std::string_view text);
  Digester& add(const Column& column);
  Digester& add(const Field& field);

  template <class T>
  Digester& add(const std::vector<T>& list) {
    add(list.size());
    for (const T& each : list) {
      add(each);
    }
    return *this;
  }

  Digest digest() const;

 private:
  Bytes bytes_;
};

/// Of many bytes, which it does not copy.
Digest digest_of_bytes(std::string_view bytes);

}  // namespace quern::detail
