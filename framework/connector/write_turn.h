#pragma once

#include <cstdint>

#include "columns/descriptor.h"

namespace quern::detail {

/// Tells a rank whether another of its node is writing to their file. Most file systems would have
/// it wait, and it can compute instead. This is only advice: no result depends on it.
class WriteTurn {
 public:
  /// One that is always free.
  WriteTurn() = default;
  /// All on a node that give the same key share it.
  explicit WriteTurn(std::uint32_t key);

  bool try_take() const;
  void give_back() const;

 private:
  Descriptor file_;
  std::uint32_t key_ = 0;
};

}  // namespace quern::detail
