#include "shuffle/slices.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "columns/search.h"
#include "shuffle/block_bytes.h"
#include "shuffle/samples.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

KeyRanges ranges_for_slices(const RoundRows& rows, const SortKeys& keys, std::size_t count) {
  constexpr std::size_t samples_per_slice = 32;
  if (count == 1 || rows.empty()) {
    return {};
  }
  const Batch samples = samples_of(rows, keys, rows.bytes() / (count * samples_per_slice), 0);
  return ranges_by(sorted(samples, keys), std::vector<double>(count, 1));
}

bool would_crumble(const std::vector<Reach>& reaches) {
  constexpr std::size_t few_rows = 16;
  std::size_t rows = 0;
  std::size_t crumbs = 0;
  for (const Reach& reach : reaches) {
    rows += reach.rows;
    crumbs += reach.cuts() + 1;
  }
  return rows < few_rows * crumbs;
}

// Makes one piece for each thread.
void sort_together(Team& team, Pieces& pieces, const SortKeys& keys) {
  std::vector<Pieces> shares(std::min(team.threads(), pieces.size()));
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    shares[i * shares.size() / pieces.size()].push_back(std::move(pieces[i]));
  }
  pieces.resize(shares.size());
  team.for_each(shares.size(), [&](std::size_t i, std::size_t) {
    Batch rows = concat(shares[i]);
    shares[i].clear();
    rows = sorted(rows, keys);
    pieces[i] = {rows, 0, rows.rows()};
  });
}

}  // namespace

Slices::Slices(Team& team, RoundRows rows, const SortKeys& keys, std::size_t series_keys,
               std::size_t count)
    : ranges_(ranges_for_slices(rows, keys, count)), cutting_keys_(keys), packed_(count) {
  const Batch& splitters = ranges_.splitters;
  const bool are_series_short =
      series_keys != 0 && splitters.rows() != 0 &&
      key_starts(splitters, std::span(keys).first(series_keys)).size() == splitters.rows();
  cutting_keys_.resize(are_series_short ? series_keys : keys.size());
  // As those of many ranks and runs would.
  if (rows.pieces.size() + rows.packed.size() > 64 * team.threads() &&
      would_crumble(reaches_of(rows, ranges_, cutting_keys_))) {
    rows.unpack(team);
    sort_together(team, rows.pieces, keys);
  }
  cut_packed(team, rows);
  pieces_ = cut_by(team, std::move(rows.pieces), ranges_, cutting_keys_, count);
  // The first series may have begun before. It is the first splitter's if no row lies below that.
  const bool is_first_empty = pieces_[0].empty() && packed_[0].empty();
  first_whole_ = are_series_short ? ranges_.owners[is_first_empty ? 1 : 0] + 1 : count;
}

// It goes by the keys of every few rows. Pieces with too many cuts for that become plain ones.
void Slices::cut_packed(Team& team, RoundRows& rows) {
  constexpr std::size_t step = 32;
  std::mutex mutex;
  team.for_each(rows.packed.size(), [&](std::size_t i, std::size_t) {
    const auto piece = std::make_shared<const PackedPiece>(std::move(rows.packed[i]));
    const Reach reach = reach_of(*piece, ranges_, cutting_keys_);
    if (reach.cuts() * 4 * step > piece->count) {
      Piece plain = piece->unpacked();
      const std::scoped_lock lock(mutex);
      rows.pieces.push_back(std::move(plain));
      return;
    }
    const Batch marks =
        reach.first == reach.last
            ? Batch()
            : piece->keys_of({0, (piece->count - 1) / step + 1, step}, cutting_keys_);
    for (std::size_t part = reach.first, begin = 0; part <= reach.last; ++part) {
      const std::size_t next =
          part == reach.last
              ? piece->count
              : step * bisect(std::size_t{1}, marks.rows(), [&](std::size_t mark) {
                  return compare_rows(marks, mark, ranges_.splitters, part, cutting_keys_) >= 0;
                });
      const std::scoped_lock lock(mutex);
      packed_[ranges_.owners[part]].push_back({piece, begin, std::min(next, piece->count)});
      begin = next - step;
    }
  });
  rows.packed.clear();
}

std::size_t Slices::add(Pieces pieces) {
  pieces_.push_back(std::move(pieces));
  return pieces_.size() - 1;
}

Pieces Slices::take(std::size_t slice) {
  Pieces pieces = std::exchange(pieces_[slice], {});
  if (slice >= packed_.size() || packed_[slice].empty()) {
    return pieces;
  }
  const std::vector<Part> parts = std::exchange(packed_[slice], {});
  std::vector<BlockRows> chosen;
  chosen.reserve(parts.size());
  for (const auto& [packed, begin, end] : parts) {
    chosen.push_back({packed->wire.view, {begin, end - begin}});
  }
  const Batch rows = get_blocks(chosen);
  const std::size_t part = ranges_.part_after(slice) - 1;
  for (std::size_t first = 0; const BlockRows& some : chosen) {
    Piece piece{rows, first, some.rows.count};
    first += piece.count;
    if (part != 0) {
      take_before(piece, ranges_.splitters, part - 1, cutting_keys_);
    }
    if (part != ranges_.splitters.rows() && piece.count != 0) {
      piece = take_before(piece, ranges_.splitters, part, cutting_keys_);
    }
    if (piece.count != 0) {
      pieces.push_back(std::move(piece));
    }
  }
  return pieces;
}

}  // namespace quern::detail
