#pragma once

// What Column is made of. Nothing in quern::detail is public API.

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace quern::detail {

struct Storage;

/// Growable bytes that, unlike a vector's, are not zeroed first.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { resize(size); }
  Buffer(const Buffer& other) { append(other.data_, other.size_); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  char* data() { return data_; }
  const char* data() const { return data_; }
  std::size_t size() const { return size_; }

  template <class T>
  T* as() {
    return reinterpret_cast<T*>(data_);
  }
  template <class T>
  const T* as() const {
    return reinterpret_cast<const T*>(data_);
  }

  void reserve(std::size_t capacity);
  void resize(std::size_t size) {
    if (size > capacity_) {
      reserve(size > 2 * capacity_ ? size : 2 * capacity_);
    }
    size_ = size;
  }
  void append(const void* bytes, std::size_t count) {
    if (count != 0) {
      resize(size_ + count);
      std::memcpy(data_ + size_ - count, bytes, count);
    }
  }
  void append_zeros(std::size_t count);

 private:
  void swap(Buffer& other) noexcept;

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// One text in 16 bytes. Up to 12 bytes lie in the cell, padded with zeros, so that short keys
/// compare as two words. Of a longer text the cell has 4 bytes and an offset into the heap.
struct TextCell {
  static constexpr std::size_t inline_bytes = 12;
  static constexpr std::size_t prefix_bytes = 4;

  std::uint32_t size;
  std::array<char, inline_bytes> bytes;

  bool is_inline() const { return size <= inline_bytes; }

  std::uint64_t offset() const {
    std::uint64_t offset = 0;
    std::memcpy(&offset, bytes.data() + prefix_bytes, sizeof offset);
    return offset;
  }
  void set_offset(std::uint64_t offset) {
    std::memcpy(bytes.data() + prefix_bytes, &offset, sizeof offset);
  }

  std::string_view view(const char* heap) const {
    return {is_inline() ? bytes.data() : heap + offset(), size};
  }
};

}  // namespace quern::detail
