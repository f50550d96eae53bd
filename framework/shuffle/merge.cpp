#include "shuffle/merge.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "columns/search.h"
#include "shuffle/block_bytes.h"
#include "shuffle/quantiles.h"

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

Batch Merge::first_key(std::size_t place) const {
  return place < order_.size() ? first_keys_.key(order_[place], keys_, owner_.store()) : Batch();
}

// Each rank offers a round's worth of blocks, and the least first key after those is the bound. So
// all rows below it are in blocks that are loaded or offered. Returns where the blocks end that may
// have such rows: a rank whose keys lie far ahead loads none.
std::size_t Merge::agree_on_bound() {
  std::size_t bytes = 0;
  const auto offer = [&](std::size_t end, std::size_t most_bytes) {
    for (; end < order_.size() && bytes < most_bytes; ++end) {
      bytes += blocks_[order_[end]].bytes;
    }
    return end;
  };
  std::size_t end = offer(loaded_, owner_.round_bytes());
  // Ranks lose too much at a round to have one for a few blocks.
  if (cluster_.size() > 1 && offer(end, owner_.round_bytes() / 8 * 9) == order_.size()) {
    end = order_.size();
  }
  bound_ = {};
  bound_ = least_key(cluster_, first_key(end), keys_);
  is_last_round_ = bound_.rows() == 0;
  return is_last_round_ || cluster_.size() == 1
             ? end
             : search_near(loaded_, end, end, [this](std::size_t place) {
                 return compare_rows(first_key(place), 0, bound_, 0, keys_) > 0;
               });
}

bool Merge::is_in_round(const PackedPiece& piece) const {
  return (is_last_round_ || compare_rows(piece.ends, 1, bound_, 0, keys_) < 0) &&
         (skipped_to_.rows() == 0 || compare_rows(piece.ends, 0, skipped_to_, 0, skipped_by_) >= 0);
}

// Returns those that lie wholly in the round. The others join the waiting rows.
std::vector<PackedPiece> Merge::load_blocks(std::size_t end) {
  constexpr std::size_t few_rows = 16;  // whose keys may be long
  const std::size_t first = std::exchange(loaded_, end);
  Pieces pieces(end - first);
  std::vector<std::optional<PackedPiece>> packed(end - first);
  team_.for_each(end - first, [&](std::size_t i, std::size_t) {
    Block& block = blocks_[order_[first + i]];
    const SharedBytes wire = owner_.store().get_packed(block);
    block.resident.reset();
    first_keys_.forget(order_[first + i]);
    const std::size_t rows = rows_in_block(wire.view);
    if (rows < few_rows || !is_in_round(packed[i].emplace(wire, block.bytes, keys_))) {
      packed[i].reset();
      pieces[i] = {get_block(wire.view), 0, rows};
    }
  });
  std::vector<PackedPiece> whole;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    packed[i] ? whole.push_back(std::move(*packed[i])) : waiting_.push_back(std::move(pieces[i]));
  }
  return whole;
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

std::optional<Merge::Round> Merge::start_round() {
  while (!is_last_round_) {
    RoundRows rows{{}, load_blocks(agree_on_bound())};
    rows.pieces = take_rows_below_bound();
    combine_rows_at_bound();
    if (cluster_.size() == 1) {
      if (!rows.empty()) {
        return Round{bound_, bound_, std::move(rows)};
      }
    } else if (const auto ranges =
                   ranges_for_ranks(cluster_, rows, keys_, owner_.round_bytes() / 4)) {
      return Round{
          bound_,
          ranges->key_after(cluster_.rank()).value_or(bound_),
          {},
          std::make_unique<RangeExchange>(cluster_, team_, std::move(rows), *ranges, keys_)};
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
    round_.rows = std::exchange(round_.arriving, nullptr)->finish();
    meter_.add(bytes_.exchange(round_.rows.bytes()));
    coming_ = start_round();
  }
  slices_ = Slices(team_, std::move(round_.rows), keys_, series_keys_, slices());
  return true;
}

Batch Merge::take_slice(std::size_t index) {
  const Pieces pieces = take_pieces(index);
  return pieces.empty() ? Batch() : merged(pieces, keys_);
}

Bytes Merge::give_away(std::size_t index) {
  const Pieces pieces = take_pieces(index);
  bytes_ -= std::min(bytes_.load(), bytes_in(pieces));
  return parcel_of(pieces);
}

std::size_t Merge::take_over(std::string_view slice) {
  Pieces pieces = rows_in_parcel({nullptr, slice}, keys_).pieces;
  bytes_ += bytes_in(pieces);
  return slices_.add(std::move(pieces));
}

std::optional<Batch> Merge::next_key(std::size_t index) const {
  if (std::optional<Batch> key = slices_.key_after(index)) {
    return key;
  }
  return round_.next_key.rows() != 0 ? std::optional(round_.next_key) : std::nullopt;
}

}  // namespace quern::detail
