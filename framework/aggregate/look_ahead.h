#pragma once

#include "columns/rows.h"

namespace quern::detail {

/// Whether the states of so many groups are likely to lie outside the near caches.
inline bool are_far(std::size_t groups) { return groups > 8192; }

/// Calls `on_row(group, row)` for each row, while the states that later rows have in the arrays are
/// on their way to the cache.
template <class OnRow, class... State>
void for_rows_looking_ahead(RowSpan groups, OnRow on_row, const State*... states) {
  constexpr std::size_t lead = 24;
  std::size_t row = 0;
  for (; row + lead < groups.size(); ++row) {
    (__builtin_prefetch(states + groups[row + lead]), ...);
    on_row(groups[row], row);
  }
  for (; row < groups.size(); ++row) {
    on_row(groups[row], row);
  }
}

}  // namespace quern::detail
