#include "columns/spare_room.h"

#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <utility>

namespace quern::detail {
namespace {

constexpr std::size_t least_kept = 1 << 10;  // malloc has such a cache for less
constexpr std::size_t most_kept = 128 << 10;
std::atomic<std::size_t> kept_in_all = 0;

constexpr bool is_kept(std::size_t size) { return size > least_kept && size <= most_kept; }

// There are four sizes between two powers of two, so far apart.
constexpr int step_bits(std::size_t size) { return static_cast<int>(std::bit_width(size - 1)) - 3; }

constexpr std::size_t shelf_of(std::size_t size) {
  return 4 * static_cast<std::size_t>(step_bits(size)) + (size >> step_bits(size));
}

/// Has no destructor, as buffers may end after all else of their thread.
struct Shelves {
  std::array<void*, shelf_of(most_kept) + 1> first;  // each piece begins with the next
  std::size_t bytes;
  bool are_open;

  bool have_place_for(std::size_t size) const {
    return are_open && bytes + size <= kept_in_all.load(std::memory_order_relaxed);
  }

  void* take(std::size_t shelf) {
    void* const memory = first[shelf];
    first[shelf] = memory != nullptr ? *static_cast<void**>(memory) : nullptr;
    return memory;
  }

  void clear() {
    for (std::size_t shelf = 0; shelf < first.size(); ++shelf) {
      while (void* const memory = take(shelf)) {
        std::free(memory);
      }
    }
    bytes = 0;
  }
};

thread_local constinit Shelves shelves{};

struct Lease {
  Lease() { shelves.are_open = true; }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    shelves.clear();
    shelves.are_open = false;
  }
};

}  // namespace

void limit_spare_room([[maybe_unused]] std::size_t bytes) {
#ifndef __SANITIZE_ADDRESS__  // which could not see a use after the end
  kept_in_all = bytes;
#endif
}

std::size_t room_for(std::size_t bytes) {
  return is_kept(bytes) ? (((bytes - 1) >> step_bits(bytes)) + 1) << step_bits(bytes) : bytes;
}

void* take_spare_room(std::size_t size) {
  if (!is_kept(size)) {
    return nullptr;
  }
  thread_local const Lease lease;
  void* const memory = shelves.take(shelf_of(size));
  if (memory != nullptr) {
    shelves.bytes -= size;
  } else if (shelves.bytes != 0 && !shelves.have_place_for(size)) {
    shelves.clear();  // They are full of sizes that are no longer asked for.
  }
  return memory;
}

void give_room_back(void* memory, std::size_t size) {
  if (!is_kept(size) || !shelves.have_place_for(size)) {
    std::free(memory);
    return;
  }
  shelves.bytes += size;
  *static_cast<void**>(memory) = std::exchange(shelves.first[shelf_of(size)], memory);
}

}  // namespace quern::detail
