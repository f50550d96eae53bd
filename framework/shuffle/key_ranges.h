#pragma once

#include <optional>

#include "shuffle/packed_piece.h"

namespace quern::detail {

/// Keys that rows have, at which those are dealt to ranks or to slices.
struct KeyRanges {
  Batch splitters;
  /// For each part that they cut. They ascend from 0.
  std::vector<std::size_t> owners = {0};

  /// The part of the first later owner, or else the number of parts.
  std::size_t part_after(std::size_t owner) const;
  /// The keys with which that part begins.
  std::optional<Batch> key_after(std::size_t owner) const;
};

/// The parts that the first and last rows of a piece are in.
struct Reach {
  std::size_t first;
  std::size_t last;
  std::size_t rows;

  /// It takes the piece to have rows in all parts between.
  std::size_t cuts() const { return std::min(last - first, rows - 1); }
};

Reach reach_of(const PackedPiece& piece, const KeyRanges& ranges, const SortKeys& keys);
std::vector<Reach> reaches_of(const RoundRows& rows, const KeyRanges& ranges, const SortKeys& keys);

/// The pieces of each of so many `owners`.
std::vector<Pieces> cut_by(Team& team, Pieces pieces, const KeyRanges& ranges, const SortKeys& keys,
                           std::size_t owners);

}  // namespace quern::detail
