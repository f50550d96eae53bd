#include <cstdlib>
#include <new>
#include <utility>

#include "quern/detail/storage.h"

namespace quern::detail {

Buffer::~Buffer() { std::free(data_); }

void Buffer::reserve(std::size_t capacity) {
  if (capacity <= capacity_) {
    return;
  }
  if (size_ == 0) {  // realloc would copy the unused room, and so make all its pages resident.
    std::free(std::exchange(data_, nullptr));
    capacity_ = 0;
  }
  void* grown = std::realloc(data_, capacity);
  if (grown == nullptr) {
    throw std::bad_alloc();
  }
  data_ = static_cast<char*>(grown);
  capacity_ = capacity;
}

void Buffer::append_zeros(std::size_t count) {
  if (count != 0) {
    resize(size_ + count);
    std::memset(data_ + size_ - count, 0, count);
  }
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
}

}  // namespace quern::detail
