#pragma once

// Ways to go through the rows of a batch, by the order in which their groups come.

#include <algorithm>
#include <bit>

#include "columns/long_text.h"
#include "columns/rows.h"
#include "kernels/sweeps.h"

namespace quern::detail {

constexpr std::size_t least_stretch = 16;

/// Whether the groups of a least stretch rise by `Step` from `start`.
template <std::uint32_t Step>
bool are_regular(const std::uint32_t* groups, std::uint32_t start) {
  using Four [[gnu::vector_size(16)]] = std::uint32_t;
  Four expected = Four{0, Step, 2 * Step, 3 * Step} + start;
  Four differences = {};
  for (std::size_t i = 0; i < least_stretch; i += 4, expected += 4 * Step) {
    differences |= bits_at<Four>(reinterpret_cast<const char*>(groups + i)) ^ expected;
  }
  const auto both = std::bit_cast<WordPair>(differences);
  return (both[0] | both[1]) == 0;
}

/// How many rows from `first` have groups that rise by `Step`; 0 if they are too few for a stretch.
template <std::uint32_t Step>
std::size_t regular_rows(RowSpan groups, std::size_t first) {
  const RowSpan rest = groups.subspan(first);
  return rest.size() >= least_stretch && are_regular<Step>(rest.data(), rest[0])
             ? count_evenly_rising(rest, Step)
             : 0;
}

/// Whether rows seem to come in no order of their groups.
inline bool are_scattered(RowSpan groups) {
  constexpr std::size_t samples = 8;
  std::size_t steps = 0;
  for (std::size_t i = 0, step = groups.size() / samples; step > 2 && i < samples; ++i) {
    const std::uint32_t* next = &groups[i * step];
    steps += next[1] - next[0] <= 1 && next[2] - next[1] == next[1] - next[0] ? 1U : 0U;
  }
  return steps <= samples / 2;
}

/// Rows often come in runs of one group, or in sweeps through the groups in their order, as those
/// of one day do. Both are worth taking whole. All three get the first group and the first row.
template <class OnRun, class OnSweep, class OnRow>
void for_stretches(RowSpan groups, OnRun on_run, OnSweep on_sweep, OnRow on_row) {
  for (std::size_t row = 0; row < groups.size();) {
    if (const std::size_t run = regular_rows<0>(groups, row)) {
      on_run(groups[row], row, run);
      row += run;
    } else if (const std::size_t sweep = regular_rows<1>(groups, row)) {
      on_sweep(groups[row], row, sweep);
      row += sweep;
    } else {
      for (const std::size_t end = std::min(row + least_stretch, groups.size()); row < end; ++row) {
        on_row(groups[row], row);
      }
    }
  }
}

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
