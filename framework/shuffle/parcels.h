#pragma once

#include <mutex>
#include <vector>

#include "columns/wire.h"

namespace quern::detail {

/// The messages of an exchange, as parcels that threads can make and open each by itself.
class Parcels {
 public:
  explicit Parcels(std::size_t ranks) : by_rank_(ranks) {}

  /// For many threads.
  void add(std::size_t rank, Bytes parcel);
  /// A message for each rank.
  std::vector<Bytes> take();

  /// The parcels in such messages.
  static std::vector<std::string_view> in(const std::vector<Bytes>& messages);

 private:
  std::mutex mutex_;
  std::vector<std::vector<Bytes>> by_rank_;
};

}  // namespace quern::detail
