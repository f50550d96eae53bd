#include "shuffle/merge.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "shuffle/quantiles.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

// The first of `count` indices for which `is_before` is false.
template <class Predicate>
std::size_t partition_point(std::size_t count, Predicate is_before) {
  std::size_t first = 0;
  while (count > 0) {
    const std::size_t half = count / 2;
    const bool before = is_before(first + half);
    first += before ? half + 1 : 0;
    count = before ? count - half - 1 : half;
  }
  return first;
}

// Splits off the rows of a sorted piece that come before a key.
Piece take_before(Piece& piece, const Batch& key, std::size_t key_row, const SortKeys& keys) {
  const auto is_before = [&](std::size_t i) {
    return compare_rows(piece.batch, piece.begin + i, key, key_row, keys) < 0;
  };
  const std::size_t count =
      is_before(piece.count - 1) ? piece.count : partition_point(piece.count, is_before);
  Piece head{piece.batch, piece.begin, count};
  piece.begin += count;
  piece.count -= count;
  return head;
}

// Cuts sorted pieces so that they follow one another. That pays only if they interleave little, as
// those of an input that was nearly in order do; otherwise it soon gives up.
std::optional<std::vector<Piece>> line_up(std::vector<Piece> pieces, const SortKeys& keys) {
  constexpr std::size_t trial_cuts = 8;
  constexpr std::size_t rows_per_cut = 64;
  const auto starts_later = [&](const Piece& a, const Piece& b) {
    return compare_rows(a.batch, a.begin, b.batch, b.begin, keys) > 0;
  };
  std::ranges::make_heap(pieces, starts_later);
  std::vector<Piece> line;
  for (std::size_t rows = 0; pieces.size() > 1; rows += line.back().count) {
    std::ranges::pop_heap(pieces, starts_later);
    line.push_back(take_before(pieces.back(), pieces[0].batch, pieces[0].begin, keys));
    if (line.back().count == 0 || line.size() > trial_cuts + rows / rows_per_cut) {
      return std::nullopt;
    }
    if (pieces.back().count == 0) {
      pieces.pop_back();
    } else {
      std::ranges::push_heap(pieces, starts_later);
    }
  }
  line.push_back(pieces[0]);
  return line;
}

}  // namespace

Merge::Merge(const Runs& owner, std::vector<Run> runs, Cluster& cluster, Team& team)
    : owner_(owner), keys_(owner.keys()), cluster_(cluster), team_(team) {
  for (Run& run : runs) {
    first_keys_.append(std::move(run.first_keys));
    std::ranges::move(run.blocks, std::back_inserter(blocks_));
  }
  order_ = first_keys_.order(keys_, owner_.store());
}

double Merge::progress() const {
  return blocks_.empty() ? 1 : static_cast<double>(loaded_) / static_cast<double>(blocks_.size());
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
  for (; loaded_ < blocks_.size() && bytes < owner_.round_bytes(); ++loaded_) {
    bytes += blocks_[order_[loaded_]].bytes;
  }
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

// All rows below the least first key of an unloaded block are in memory, on some rank.
void Merge::agree_on_bound() {
  const Batch limits = gather_rows(
      cluster_,
      loaded_ < blocks_.size() ? first_keys_.key(order_[loaded_], keys_, owner_.store()) : Batch());
  is_last_round_ = limits.rows() == 0;
  bound_ = is_last_round_ ? Batch() : slice(limits, sort_rows(limits, keys_)[0], 1);
}

std::vector<Piece> Merge::take_rows_below_bound() {
  if (is_last_round_) {
    return std::exchange(waiting_, {});
  }
  std::vector<Piece> taken;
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

bool Merge::agree_on_splitters(const std::vector<Piece>& pieces) {
  constexpr std::size_t samples_per_slice = 32;
  std::size_t rows = 0;
  for (const Piece& piece : pieces) {
    rows += piece.count;
  }
  const std::size_t total_rows = cluster_.sum(rows);
  if (total_rows == 0) {
    return false;
  }
  const std::size_t parts = std::min(slices_of_all_ranks(), total_rows);
  if (parts == 1) {
    return true;
  }
  const std::size_t step = total_rows / (parts * samples_per_slice) + 1;
  BatchBuffer own;
  std::size_t next = 0;
  for (const Piece& piece : pieces) {
    RowList sampled;
    for (; next < piece.count; next += step) {
      sampled.push_back(static_cast<std::uint32_t>(piece.begin + next));
    }
    next -= piece.count;
    own.append(take(keys_only(piece.batch, keys_), sampled));
  }
  splitters_ = quantiles(cluster_, own.view(), keys_, parts);
  return true;
}

std::vector<std::vector<Piece>> Merge::cut_into_slices(const std::vector<Piece>& pieces) const {
  std::vector<std::vector<Piece>> all_slices(slices_of_all_ranks());
  const std::size_t parts = splitters_.rows() + 1;
  for (Piece piece : pieces) {
    while (piece.count != 0) {
      const std::size_t index = partition_point(splitters_.rows(), [&](std::size_t splitter) {
        return compare_rows(splitters_, splitter, piece.batch, piece.begin, keys_) <= 0;
      });
      all_slices[index * all_slices.size() / parts].push_back(
          index < splitters_.rows() ? take_before(piece, splitters_, index, keys_)
                                    : std::exchange(piece, {}));
    }
  }
  return all_slices;
}

void Merge::exchange(std::vector<std::vector<Piece>> all_slices) {
  const auto own = all_slices.begin() + static_cast<std::ptrdiff_t>(cluster_.rank() * slices());
  slices_.assign(std::move_iterator(own),
                 std::move_iterator(own + static_cast<std::ptrdiff_t>(slices())));
  has_unsorted_.assign(slices(), false);
  std::vector<Bytes> outgoing(cluster_.size());
  team_.for_each(cluster_.size(), [&](std::size_t rank, std::size_t) {
    for (std::size_t index = 0; rank != cluster_.rank() && index < slices(); ++index) {
      if (const auto pieces = std::move(all_slices[rank * slices() + index]); !pieces.empty()) {
        const std::optional<std::vector<Piece>> line = line_up(pieces, keys_);
        put(outgoing[rank], index);
        put(outgoing[rank], line.has_value());
        put_batch(outgoing[rank], concat(line ? *line : pieces));
      }
    }
  });
  for (Bytes& incoming : cluster_.exchange(std::move(outgoing))) {
    const Bytes bytes = std::move(incoming);
    for (WireReader in(bytes); !in.done();) {
      const auto index = in.get<std::size_t>();
      has_unsorted_[index] = !in.get<bool>() || has_unsorted_[index];
      const Batch rows = in.get_batch();
      slices_[index].push_back({rows, 0, rows.rows()});
    }
  }
}

bool Merge::next_round() {
  while (!is_last_round_) {
    splitters_ = {};
    load_blocks();
    agree_on_bound();
    const std::vector<Piece> pieces = take_rows_below_bound();
    combine_rows_at_bound();
    if (agree_on_splitters(pieces)) {
      exchange(cut_into_slices(pieces));
      return true;
    }
  }
  return false;
}

// A slice fits the cache, where sorting its pieces together beats picking rows from a heap of them.
Batch Merge::take_slice(std::size_t index) {
  if (slices_[index].empty()) {
    return {};
  }
  const std::vector<Piece> pieces = std::exchange(slices_[index], {});
  const std::optional<std::vector<Piece>> line =
      has_unsorted_[index] ? std::nullopt : line_up(pieces, keys_);
  return line ? concat(*line) : sorted(concat(pieces), keys_);
}

std::optional<Batch> Merge::next_key(std::size_t index) const {
  const std::size_t slices_so_far = cluster_.rank() * slices() + index + 1;
  const std::size_t splitter =
      (slices_so_far * (splitters_.rows() + 1) - 1) / slices_of_all_ranks();
  if (splitter < splitters_.rows()) {
    return slice(splitters_, splitter, 1);
  }
  return is_last_round_ ? std::nullopt : std::optional(bound_);
}

}  // namespace quern::detail
