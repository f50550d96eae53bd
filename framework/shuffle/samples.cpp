#include "shuffle/samples.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "expr/loops.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

std::span<const double> weights_of(const Batch& samples) {
  return samples.columns().back()->floats();
}

Batch keys_of(const Batch& samples) { return columns_of(samples, 0, samples.columns().size() - 1); }

Batch weighted(Batch keys, const std::vector<double>& weights) {
  keys.add(tabulate(Type::Float64, keys.rows(), [&](std::size_t row) { return weights[row]; }));
  return keys;
}

}  // namespace

Batch samples_of(const RoundRows& rows, const SortKeys& keys, std::size_t step_bytes,
                 double first_part) {
  BatchBuffer samples;
  std::vector<double> weights;
  double part = first_part;
  const auto choose = [&](std::size_t count, std::size_t bytes) {
    const std::size_t row_bytes = bytes / count + 1;
    const std::size_t step = step_bytes / row_bytes + 1;
    const auto first = static_cast<std::size_t>(part * static_cast<double>(step));
    const std::size_t taken = (count + step - 1 - first) / step;
    part = (static_cast<double>(first + taken * step - count) + 0.5) / static_cast<double>(step);
    weights.resize(weights.size() + taken, static_cast<double>(step * row_bytes));
    return Stride{first, taken, step};
  };
  for (const Piece& piece : rows.pieces) {
    const Stride stride = choose(piece.count, bytes_in({&piece, 1}));
    RowList chosen(stride.count);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      chosen[i] = static_cast<std::uint32_t>(piece.begin + stride.first + i * stride.step);
    }
    if (!chosen.empty()) {
      samples.append(take(keys_only(piece.batch, keys), chosen));
    }
  }
  std::vector<BlockRows> packed;
  for (const PackedPiece& piece : rows.packed) {
    if (const Stride stride = choose(piece.count, piece.bytes); stride.count != 0) {
      packed.push_back({piece.wire.view, stride});
    }
  }
  if (!packed.empty()) {
    samples.append(keys_in_blocks(packed, keys));
  }
  return weighted(samples.view(), weights);
}

// Of stretches of equal weight, it keeps the samples in their middles.
Batch thinned(const Batch& samples, const SortKeys& keys, std::size_t most_rows,
              std::size_t most_bytes) {
  Batch in_order = sorted(samples, keys);
  most_rows = std::min(most_rows, samples.rows() * most_bytes / samples.bytes() + 2);
  if (samples.rows() <= most_rows) {
    return in_order;
  }
  const std::span old = weights_of(in_order);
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
  return weighted(take(keys_of(in_order), kept), weights);
}

KeyRanges ranges_by(const Batch& samples, const std::vector<double>& shares) {
  const std::span weights = weights_of(samples);
  const double unit =
      std::reduce(weights.begin(), weights.end()) / std::reduce(shares.begin(), shares.end());
  KeyRanges ranges;
  RowList chosen;
  std::size_t owner = 0;
  double room = shares[0] * unit;
  for (std::uint32_t row = 0; row < weights.size(); room -= weights[row++]) {
    while (row != 0 && room < weights[row] / 2 && owner + 1 < shares.size()) {
      room += shares[++owner] * unit;
    }
    if (owner != ranges.owners.back()) {
      chosen.push_back(row);
      ranges.owners.push_back(owner);
    }
  }
  ranges.splitters = take(keys_of(samples), chosen);
  return ranges;
}

}  // namespace quern::detail
