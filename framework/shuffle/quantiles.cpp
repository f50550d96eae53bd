// Samples go up the tree of the ranks, each with the bytes of the rows that it stands for, and are
// thinned on the way. So no rank holds those of all.

#include "shuffle/quantiles.h"

#include <algorithm>
#include <array>
#include <utility>

namespace quern::detail {
namespace {

Batch batch_in(std::string_view bytes) {
  return bytes.empty() ? Batch() : WireReader(bytes).get_batch();
}

// Empty if it has no rows.
Bytes bytes_of(const Batch& batch) {
  Bytes bytes;
  if (batch.rows() != 0) {
    put_batch(bytes, batch);
  }
  return bytes;
}

}  // namespace

Batch gather_rows(Cluster& cluster, const Batch& own) {
  if (cluster.size() == 1) {
    return own;
  }
  BatchBuffer all;
  for (const Bytes& theirs : cluster.all_gather(bytes_of(own))) {
    if (!theirs.empty()) {
      all.append(batch_in(theirs));
    }
  }
  return all.view();
}

Batch least_key(Cluster& cluster, const Batch& own, const SortKeys& keys) {
  const auto keep_least = [&keys](Bytes& least, std::string_view later) {
    if (least.empty() ||
        (!later.empty() && compare_rows(batch_in(later), 0, batch_in(least), 0, keys) < 0)) {
      least = later;
    }
  };
  return cluster.size() == 1 ? own : batch_in(cluster.combine(bytes_of(own), keep_least));
}

std::optional<KeyRanges> ranges_for_ranks(Cluster& cluster, const RoundRows& own,
                                          const SortKeys& keys, std::size_t most_bytes) {
  constexpr std::size_t own_samples = 1024;
  constexpr std::size_t least_step = 2 << 10;  // Shares that are small need not be as even.
  // More samples make the shares more even, but all ranks wait while they are sorted.
  const std::size_t most_rows = std::max(
      2 * own_samples, std::clamp(most_bytes / 192, 4 * cluster.size(), 32 * cluster.size()));
  const std::size_t own_bytes = own.bytes();
  // The ranks begin at different parts of a step, as their rows may be alike.
  Batch samples =
      samples_of(own, keys, std::max(own_bytes / own_samples, std::min(own_bytes / 16, least_step)),
                 static_cast<double>(cluster.rank()) / static_cast<double>(cluster.size()));
  if (samples.rows() != 0) {
    samples = thinned(samples, keys, most_rows, most_bytes);
  }
  const auto add = [&](Bytes& all, std::string_view later) {
    if (all.empty() || later.empty()) {
      all += later;
    } else {
      const std::array both = {batch_in(all), batch_in(later)};
      all = bytes_of(thinned(concat(both), keys, most_rows, most_bytes));
    }
  };
  const Bytes bytes = cluster.combine(bytes_of(samples), add, [&](Bytes& all) {
    if (!all.empty()) {
      const KeyRanges ranges = ranges_by(batch_in(std::exchange(all, {})), cluster.pace().shares());
      put_batch(all, ranges.splitters);
      std::ranges::for_each(ranges.owners, [&](std::size_t rank) { put(all, rank); });
    }
  });
  if (bytes.empty()) {
    return std::nullopt;
  }
  WireReader in(bytes);
  KeyRanges ranges{in.get_batch(), {}};
  while (!in.done()) {
    ranges.owners.push_back(in.get<std::size_t>());
  }
  return ranges;
}

}  // namespace quern::detail
