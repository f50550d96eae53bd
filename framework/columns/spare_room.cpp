#include "columns/spare_room.h"

#include <array>
#include <bit>
#include <cstdlib>
#include <utility>

namespace quern::detail {
namespace {

constexpr std::size_t least_kept = 1 << 10;  // malloc has such a cache for less
constexpr std::size_t most_kept = 128 << 10;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kept_in_all = 0;  // It could not see a use after the end.
#else
constexpr std::size_t kept_in_all = 2 << 20;
#endif

constexpr bool is_kept(std::size_t size) { return size > least_kept && size <= most_kept; }

// There are four sizes between two powers of two, so far apart.
constexpr int step_bits(std::size_t size) { return static_cast<int>(std::bit_width(size - 1)) - 3; }

constexpr std::size_t shelf_of(std::size_t size) {
  return 4 * static_cast<std::size_t>(step_bits(size)) + (size >> step_bits(size));
}

/// Has no destructor, as buffers may end after all else of their thread.
struct Shelves {
  std::array<void*, shelf_of(most_kept) + 1> first;  // each piece begins with the next
  std::size_t vacant;                                // bytes

  void* take(std::size_t shelf) {
    void* const memory = first[shelf];
    first[shelf] = memory != nullptr ? *static_cast<void**>(memory) : nullptr;
    return memory;
  }

  void clear(std::size_t then_vacant) {
    for (std::size_t shelf = 0; shelf < first.size(); ++shelf) {
      while (void* const memory = take(shelf)) {
        std::free(memory);
      }
    }
    vacant = then_vacant;
  }
};

thread_local constinit Shelves shelves{};

struct Lease {
  Lease() { shelves.vacant = kept_in_all; }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { shelves.clear(0); }
};

}  // namespace

std::size_t room_for(std::size_t bytes) {
  return is_kept(bytes) ? (((bytes - 1) >> step_bits(bytes)) + 1) << step_bits(bytes) : bytes;
}

void* take_spare_room(std::size_t size) {
  if (!is_kept(size)) {
    return nullptr;
  }
  thread_local const Lease lease;
  void* const memory = shelves.take(shelf_of(size));
  shelves.vacant += memory != nullptr ? size : 0;
  if (memory == nullptr && shelves.vacant < most_kept && shelves.first != Shelves().first) {
    shelves.clear(kept_in_all);  // They are full of sizes that are no longer asked for.
  }
  return memory;
}

void give_room_back(void* memory, std::size_t size) {
  if (!is_kept(size) || size > shelves.vacant) {
    std::free(memory);
    return;
  }
  shelves.vacant -= size;
  *static_cast<void**>(memory) = std::exchange(shelves.first[shelf_of(size)], memory);
}

}  // namespace quern::detail
