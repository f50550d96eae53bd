// Samples go up the tree of the ranks, each with the bytes of the rows that it stands for, and are
// thinned on the way. So no rank holds those of all.

#include "shuffle/quantiles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "expr/loops.h"
#include "shuffle/sort.h"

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

std::span<const double> weights_of(const Batch& samples) {
  return samples.columns().back()->floats();
}

Batch keys_of(const Batch& samples) { return columns_of(samples, 0, samples.columns().size() - 1); }

Batch weighted(Batch keys, const std::vector<double>& weights) {
  keys.add(tabulate(Type::Float64, keys.rows(), [&](std::size_t row) { return weights[row]; }));
  return keys;
}

// Sorted. Of stretches of equal weight, it keeps the samples in their middles.
Batch thinned(const Batch& unsorted, const SortKeys& keys, std::size_t most_rows,
              std::size_t most_bytes) {
  Batch samples = sorted(unsorted, keys);
  most_rows = std::min(most_rows, samples.rows() * most_bytes / samples.bytes() + 2);
  if (samples.rows() <= most_rows) {
    return samples;
  }
  const std::span old = weights_of(samples);
  const double stretch = std::reduce(old.begin(), old.end()) / static_cast<double>(most_rows);
  RowList kept;
  std::vector<double> weights;
  double ahead = stretch / 2;
  for (std::uint32_t row = 0; row < old.size(); ++row) {
    ahead -= old[row];
    if (ahead < 0) {
      kept.push_back(row);
      ahead += weights.emplace_back(std::ceil(-ahead / stretch) * stretch);
    }
  }
  return weighted(take(keys_of(samples), kept), weights);
}

constexpr std::size_t own_samples = 1024;

// The ranks begin at different parts of a step, as their rows may be alike. Shares that are small
// need not be as even.
Batch samples_of(const Pieces& pieces, const SortKeys& keys, double first_part) {
  constexpr std::size_t least_bytes = 2 << 10;
  const std::size_t bytes = bytes_in(pieces);
  const std::size_t step_bytes = std::max(bytes / own_samples, std::min(bytes / 16, least_bytes));
  BatchBuffer samples;
  std::vector<double> weights;
  for (double part = first_part; const Piece& piece : pieces) {
    const std::size_t row_bytes = bytes_in({&piece, 1}) / piece.count;
    const std::size_t step = step_bytes / row_bytes + 1;
    RowList rows;
    auto row = static_cast<std::size_t>(part * static_cast<double>(step));
    for (; row < piece.count; row += step) {
      rows.push_back(static_cast<std::uint32_t>(piece.begin + row));
    }
    part = (static_cast<double>(row - piece.count) + 0.5) / static_cast<double>(step);
    if (!rows.empty()) {
      samples.append(take(keys_only(piece.batch, keys), rows));
      weights.resize(weights.size() + rows.size(), static_cast<double>(step * row_bytes));
    }
  }
  return weighted(samples.view(), weights);
}

Bytes bounds_in(const Batch& samples, const std::vector<double>& shares) {
  const std::span weights = weights_of(samples);
  const double unit =
      std::reduce(weights.begin(), weights.end()) / std::reduce(shares.begin(), shares.end());
  RowList chosen;
  Bytes ranks;
  std::size_t rank = 0;
  double room = shares[0] * unit;
  for (std::uint32_t row = 0; row < weights.size(); room -= weights[row++]) {
    const std::size_t before = rank;
    while (row != 0 && room < weights[row] / 2 && rank + 1 < shares.size()) {
      room += shares[++rank] * unit;
    }
    if (rank != before) {
      chosen.push_back(row);
      put(ranks, rank);
    }
  }
  Bytes bounds;
  put_batch(bounds, take(keys_of(samples), chosen));
  return bounds + ranks;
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

std::optional<RankBounds> bounds_for_ranks(Cluster& cluster, const Pieces& own,
                                           const SortKeys& keys, std::size_t most_bytes) {
  // More samples make the shares more even, but all ranks wait while they are sorted.
  const std::size_t most_rows = std::max(
      2 * own_samples, std::clamp(most_bytes / 192, 4 * cluster.size(), 32 * cluster.size()));
  Batch samples = samples_of(
      own, keys, static_cast<double>(cluster.rank()) / static_cast<double>(cluster.size()));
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
    all = all.empty() ? all : bounds_in(batch_in(all), cluster.pace().shares());
  });
  if (bytes.empty()) {
    return std::nullopt;
  }
  WireReader in(bytes);
  RankBounds bounds{in.get_batch()};
  while (!in.done()) {
    bounds.ranks.push_back(in.get<std::size_t>());
  }
  return bounds;
}

}  // namespace quern::detail
