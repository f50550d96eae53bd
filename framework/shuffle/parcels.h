#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "columns/wire.h"

namespace quern::detail {

/// The messages of an exchange, as parcels that threads can make and open each by itself.
class Parcels {
 public:
  explicit Parcels(std::size_t ranks) : by_rank_(ranks) {}

  /// The parcel is `head` and then `tail`. For many threads.
  void add(std::size_t rank, Bytes head, SharedBytes tail = {});
  /// A message for each rank.
  std::vector<Bytes> take();

  /// The parcels in such messages.
  static std::vector<std::string_view> in(const std::vector<Bytes>& messages);

 private:
  std::mutex mutex_;
  std::vector<std::vector<std::pair<Bytes, SharedBytes>>> by_rank_;
};

}  // namespace quern::detail
