#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "aggregate/key_table.h"
#include "columns/order.h"

namespace quern::detail {

/// Spares a sort most rows that cannot be among the first `count` of their series. For one thread.
///
/// It remembers 64 bits of each series' best values so far, and drops a row that comes strictly
/// after `count` of those.
class Leaders {
 public:
  /// `keys` tell the series, and may be none. It holds about `most_bytes` at most.
  Leaders(const SortKeys& keys, SortKey along, std::uint64_t count, std::size_t most_bytes);

  /// The rows that may be among the first.
  Batch admit(const Batch& rows);

 private:
  RowList series_of(const Batch& rows);

  std::vector<std::size_t> keys_;
  SortKey along_;
  std::size_t count_;  // 0 if it is too great to be of use
  std::size_t most_bytes_;
  std::optional<KeyTable> series_;
  std::vector<std::uint64_t> heaps_;  // `count_` for each series, the last in order on top
  std::size_t seen_ = 0;
  std::size_t dropped_ = 0;
  std::size_t pause_ = 0;  // rows that pass unseen, after a try that dropped few
};

}  // namespace quern::detail
