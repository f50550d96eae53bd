#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "columns/spare_room.h"
#include "quern/detail/storage.h"

namespace quern::detail {

namespace {

// Large columns and tables are read at random, where small pages cost a look-up of their own, and
// each is a fault when it is first written. A system may ignore the advice.
void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t least_bytes = 32 << 20;
  constexpr std::uintptr_t page = 4096;
  if (bytes >= least_bytes) {
    // From the start of its page, as realloc cannot remap memory that advice has cut in two.
    const std::uintptr_t lead = reinterpret_cast<std::uintptr_t>(memory) % page;
    madvise(static_cast<char*>(memory) - lead, bytes + lead, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace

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
  ask_for_huge_pages(grown, capacity);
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
