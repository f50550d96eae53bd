#pragma once

// Columns come and go with every batch. Among a shuffle's many blocks, malloc is slow to find them
// room, and what it finds has left the cache. So each thread keeps some of what it has freed.

#include <cstddef>

namespace quern::detail {

/// How many bytes each thread of the process may keep from now on.
void limit_spare_room(std::size_t bytes);

/// At least `bytes`, and at most a quarter more: a size that can be kept.
std::size_t room_for(std::size_t bytes);

/// Memory of malloc's that has such a size, or a null pointer if this thread has none to spare.
void* take_spare_room(std::size_t size);

/// Frees memory of malloc's that has such a size, or keeps it.
void give_room_back(void* memory, std::size_t size);

}  // namespace quern::detail
