#include "shuffle/key_ranges.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace quern::detail {

std::size_t KeyRanges::part_after(std::size_t owner) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(owners, owner) - owners.begin());
}

std::optional<Batch> KeyRanges::key_after(std::size_t owner) const {
  const std::size_t next = part_after(owner);
  return next < owners.size() ? std::optional(slice(splitters, next - 1, 1)) : std::nullopt;
}

Reach reach_of(const PackedPiece& piece, const KeyRanges& ranges, const SortKeys& keys) {
  return {part_of(piece.ends, 0, ranges.splitters, keys),
          part_of(piece.ends, 1, ranges.splitters, keys), piece.count};
}

std::vector<Reach> reaches_of(const RoundRows& rows, const KeyRanges& ranges,
                              const SortKeys& keys) {
  std::vector<Reach> reaches;
  for (const auto& [batch, begin, count] : rows.pieces) {
    reaches.push_back({part_of(batch, begin, ranges.splitters, keys),
                       part_of(batch, begin + count - 1, ranges.splitters, keys), count});
  }
  for (const PackedPiece& piece : rows.packed) {
    reaches.push_back(reach_of(piece, ranges, keys));
  }
  return reaches;
}

std::vector<Pieces> cut_by(Team& team, Pieces pieces, const KeyRanges& ranges, const SortKeys& keys,
                           std::size_t owners) {
  std::vector<Pieces> by_owner(owners);
  std::vector<std::mutex> locks(owners);
  team.for_each(pieces.size(), [&](std::size_t i, std::size_t) {
    cut_at(std::move(pieces[i]), ranges.splitters, keys, [&](std::size_t part, Piece rows) {
      const std::scoped_lock lock(locks[ranges.owners[part]]);
      by_owner[ranges.owners[part]].push_back(std::move(rows));
    });
  });
  return by_owner;
}

}  // namespace quern::detail
