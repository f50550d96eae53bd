#pragma once

#include "cluster/team.h"
#include "shuffle/block_bytes.h"
#include "shuffle/pieces.h"

namespace quern::detail {

/// As `get_blocks`, with only the columns of the keys.
Batch keys_in_blocks(std::span<const BlockRows> parts, const SortKeys& keys);

/// A whole block of sorted rows. Unless it must be cut, it stays as it was stored until a slice
/// needs it, on whichever rank.
struct PackedPiece {
  PackedPiece(SharedBytes block, std::size_t loaded_bytes, const SortKeys& keys);

  Batch keys_of(Stride rows, const SortKeys& keys) const;
  Piece unpacked() const;
  /// With `wire` after it, it is a parcel.
  Bytes parcel_head() const;

  SharedBytes wire;
  std::size_t count;
  std::size_t bytes;  ///< once it is unpacked
  /// The keys of the first row and the last.
  Batch ends;
};

/// What a rank has of a round.
struct RoundRows {
  Pieces pieces;
  std::vector<PackedPiece> packed = {};

  std::size_t bytes() const;
  bool empty() const { return pieces.empty() && packed.empty(); }
  /// Makes plain pieces of the packed ones.
  void unpack(Team& team);
};

/// Some pieces for another rank, and the way back from either kind of parcel.
Bytes parcel_of(std::span<const Piece> pieces);
RoundRows rows_in_parcel(SharedBytes parcel, const SortKeys& keys);

}  // namespace quern::detail
