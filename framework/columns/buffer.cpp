#include <cstdlib>
#include <new>
#include <utility>

#include "columns/spare_room.h"
#include "quern/detail/storage.h"

namespace quern::detail {

Buffer::~Buffer() { give_room_back(data_, capacity_); }

void Buffer::reserve(std::size_t capacity) {
  if (capacity <= capacity_) {
    return;
  }
  capacity = room_for(capacity);
  void* grown = nullptr;
  if (size_ == 0) {  // realloc would copy the unused room, and so make all its pages resident.
    give_room_back(std::exchange(data_, nullptr), std::exchange(capacity_, 0));
    grown = take_spare_room(capacity);
  }
  grown = grown != nullptr ? grown : std::realloc(data_, capacity);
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
