#include "shuffle/merge.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "shuffle/sort.h"

namespace quern::detail {

Merge::Merge(const Runs& owner, std::vector<Run> runs, Cluster& cluster, Team& team)
    : owner_(owner), keys_(owner.keys()), cluster_(cluster), team_(team), meter_(cluster) {
  for (Run& run : runs) {
    first_keys_.append(std::move(run.first_keys));
    std::ranges::move(run.blocks, std::back_inserter(blocks_));
    ends_run_.resize(blocks_.size());
    ends_run_.back() = true;
  }
  order_ = first_keys_.order(keys_, owner_.store());
}

void Merge::skip_to(Batch key, std::size_t keys) {
  skipped_to_ = std::move(key);
  skipped_by_ = std::span(keys_).first(keys);
  std::erase_if(order_, [this](std::uint32_t block) {
    const bool is_before =
        !ends_run_[block] && compare_rows(first_keys_.key(block + 1, keys_, owner_.store()), 0,
                                          skipped_to_, 0, skipped_by_) < 0;
    if (is_before) {
      blocks_[block].resident.reset();
    }
    return is_before;
  });
}

double Merge::progress() const {
  const std::size_t left = order_.size() - loaded_;
  return left == 0 ? 1 : 1 - static_cast<double>(left) / static_cast<double>(blocks_.size());
}

// Tops the blocks that start past the last bound up to a round's worth. So the rank that set that
// bound moves on, and a rank whose keys lie far ahead does not pile up blocks.
void Merge::load_blocks() {
  const auto lies_ahead = [this](const Piece& piece) {
    return piece.begin == 0 && compare_rows(piece.batch, 0, bound_, 0, keys_) > 0;
  };
  std::size_t bytes = 0;
  for (std::size_t i = 1; i <= waiting_.size() && lies_ahead(waiting_[waiting_.size() - i]); ++i) {
    bytes += blocks_[order_[loaded_ - i]].bytes;
  }
  bound_ = {};
  const std::size_t first = loaded_;
  for (; loaded_ < order_.size() && bytes < owner_.round_bytes(); ++loaded_) {
    bytes += blocks_[order_[loaded_]].bytes;
  }
  // Ranks lose too much at a round to have one for a few blocks.
  std::size_t end = loaded_;
  for (; end < order_.size() && bytes < owner_.round_bytes() / 2 * 3; ++end) {
    bytes += blocks_[order_[end]].bytes;
  }
  loaded_ = end == order_.size() && cluster_.size() > 1 ? end : loaded_;
  const std::size_t held = waiting_.size();
  waiting_.resize(held + loaded_ - first);
  team_.for_each(loaded_ - first, [&](std::size_t i, std::size_t) {
    const std::size_t block = order_[first + i];
    const Batch rows = owner_.store().get(blocks_[block]);
    blocks_[block].resident.reset();
    first_keys_.forget(block);
    waiting_[held + i] = {rows, 0, rows.rows()};
  });
}

Pieces Merge::take_rows_below_bound() {
  if (skipped_to_.rows() != 0) {
    for (Piece& piece : waiting_) {
      take_before(piece, skipped_to_, 0, skipped_by_);
    }
    std::erase_if(waiting_, [](const Piece& piece) { return piece.count == 0; });
  }
  if (is_last_round_) {
    return std::exchange(waiting_, {});
  }
  Pieces taken;
  for (Piece& piece : waiting_) {
    if (Piece head = take_before(piece, bound_, 0, keys_); head.count != 0) {
      taken.push_back(std::move(head));
    }
  }
  std::erase_if(waiting_, [](const Piece& piece) { return piece.count == 0; });
  return taken;
}

// Rows of the bound's key wait until the last of them is loaded, and each has a copy of that key.
void Merge::combine_rows_at_bound() {
  if (is_last_round_ || !owner_.combine() ||
      waiting_.size() * bound_.bytes() <= owner_.round_bytes()) {
    return;
  }
  const auto is_at_bound = [this](const Piece& piece) {
    return piece.count == 1 && compare_rows(piece.batch, piece.begin, bound_, 0, keys_) == 0;
  };
  const auto others = std::ranges::stable_partition(waiting_, is_at_bound).begin();
  if (others - waiting_.begin() > 1) {
    const Batch rows = concat(std::span(waiting_.begin(), others));
    waiting_.erase(waiting_.begin() + 1, others);
    waiting_[0] = {};
    const Batch combined = owner_.combine()(rows);
    waiting_[0] = {combined, 0, combined.rows()};
  }
}

// All rows below the least first key of an unloaded block are in memory, on some rank.
std::optional<Merge::Round> Merge::start_round() {
  while (!is_last_round_) {
    load_blocks();
    bound_ = least_key(
        cluster_,
        loaded_ < order_.size() ? first_keys_.key(order_[loaded_], keys_, owner_.store()) : Batch(),
        keys_);
    is_last_round_ = bound_.rows() == 0;
    Pieces pieces = take_rows_below_bound();
    combine_rows_at_bound();
    if (cluster_.size() == 1) {
      if (!pieces.empty()) {
        return Round{bound_, bound_, std::move(pieces)};
      }
    } else if (const auto bounds =
                   bounds_for_ranks(cluster_, pieces, keys_, owner_.round_bytes() / 4)) {
      const auto next = static_cast<std::size_t>(
          std::ranges::upper_bound(bounds->ranks, cluster_.rank()) - bounds->ranks.begin());
      return Round{
          bound_,
          next < bounds->ranks.size() ? slice(bounds->splitters, next - 1, 1) : bound_,
          {},
          std::make_unique<RangeExchange>(cluster_, team_, std::move(pieces), *bounds, keys_)};
    }
  }
  return std::nullopt;
}

bool Merge::next_round() {
  if (!coming_) {
    coming_ = start_round();
  }
  if (!coming_) {
    return false;
  }
  round_ = *std::exchange(coming_, std::nullopt);
  if (round_.arriving) {
    round_.pieces = std::exchange(round_.arriving, nullptr)->finish();
    meter_.add(std::exchange(bytes_, bytes_in(round_.pieces)));
    coming_ = start_round();
  }
  cut_into_slices(std::move(round_.pieces));
  return true;
}

// Makes one piece for each thread.
void Merge::sort_together(Pieces& pieces) const {
  std::vector<Pieces> shares(std::min(team_.threads(), pieces.size()));
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    shares[i * shares.size() / pieces.size()].push_back(std::move(pieces[i]));
  }
  pieces.resize(shares.size());
  team_.for_each(shares.size(), [&](std::size_t i, std::size_t) {
    Batch rows = concat(shares[i]);
    shares[i].clear();
    rows = sorted(rows, keys_);
    pieces[i] = {rows, 0, rows.rows()};
  });
}

void Merge::cut_into_slices(Pieces pieces) {
  constexpr std::size_t samples_per_slice = 32;
  constexpr std::size_t few_rows = 16;
  const std::size_t rows = rows_in(pieces);
  const std::size_t parts = std::min(slices(), rows);
  // The pieces of many ranks and runs would be cut into crumbs.
  if (pieces.size() > 64 * team_.threads() && rows < few_rows * parts * pieces.size()) {
    sort_together(pieces);
  }
  splitters_ = {};
  if (parts > 1) {
    const Batch samples =
        sorted(sample_keys(pieces, keys_, rows / (parts * samples_per_slice) + 1), keys_);
    RowList chosen;
    for (std::size_t part = 1; part < parts; ++part) {
      chosen.push_back(static_cast<std::uint32_t>(part * samples.rows() / parts));
    }
    splitters_ = take(samples, chosen);
  }
  slices_.assign(slices(), {});
  for (Piece& piece : pieces) {
    cut_at(std::move(piece), splitters_, keys_, [&](std::size_t part, Piece own) {
      slices_[part * slices() / parts].push_back(std::move(own));
    });
  }
}

Batch Merge::take_slice(std::size_t index) {
  return slices_[index].empty() ? Batch() : merged(take_pieces(index), keys_);
}

std::optional<Batch> Merge::next_key(std::size_t index) const {
  const std::size_t splitter = ((index + 1) * (splitters_.rows() + 1) - 1) / slices();
  if (splitter < splitters_.rows()) {
    return slice(splitters_, splitter, 1);
  }
  return round_.next_key.rows() != 0 ? std::optional(round_.next_key) : std::nullopt;
}

}  // namespace quern::detail
