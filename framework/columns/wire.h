#pragma once

// Values as bytes, for other ranks, scratch files and checkpoints. Both ends are the same kind of
// machine, so the layout is memory's. A change to it is a change to the format of checkpoints.

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "quern/batch.h"

namespace quern::detail {

using Bytes = std::string;

/// Some bytes, and what keeps them.
struct SharedBytes {
  std::shared_ptr<const void> owner;
  std::string_view view;
};

template <class T>
  requires std::is_trivially_copyable_v<T>
void put(Bytes& out, const T& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// 7 bits to a byte, the lowest first. Each byte but the last has its highest bit set.
inline void put_varint(Bytes& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) {
    out.push_back(static_cast<char>(number | 0x80));
  }
  out.push_back(static_cast<char>(number));
}

void put_text(Bytes& out, std::string_view text);
/// Without its number of rows.
void put_column(Bytes& out, const Column& column);
void put_batch(Bytes& out, const Batch& batch);

/// Evenly spaced rows, with a step of at least 1.
struct Stride {
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t step = 1;
};

/// Reads back, in the same order, what the `put` functions wrote. It does not own the bytes.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  template <class T>
  T get() {
    T value;
    std::memcpy(&value, next(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view get_text() { return next(get<std::size_t>()); }
  Column get_column(std::size_t rows);
  /// That in two steps. The second writes the `chosen` rows, which may be none, from row `at` on.
  Type get_column_type() { return get<Type>(); }
  void get_values(std::size_t rows, Stride chosen, Column& column, std::size_t at);
  Batch get_batch();
  std::string_view next(std::size_t count);

 private:
  std::string_view rest_;
};

}  // namespace quern::detail
