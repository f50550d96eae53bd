// A parcel begins with a number. That of a packed piece has its bytes there, and then its block.
// Others have 0, the number of their pieces, how many rows each has, and all those as one block.

#include "shuffle/packed_piece.h"

#include <algorithm>
#include <array>
#include <utility>

namespace quern::detail {

PackedPiece::PackedPiece(SharedBytes block, std::size_t loaded_bytes, const SortKeys& keys)
    : wire(std::move(block)),
      count(rows_in_block(wire.view)),
      bytes(loaded_bytes),
      ends(keys_of({0, 2, count - 1}, keys)) {}

Batch keys_in_blocks(std::span<const BlockRows> parts, const SortKeys& keys) {
  std::vector<bool> is_key(1);
  for (const SortKey& key : keys) {
    is_key.resize(std::max(is_key.size(), key.column + 1));
    is_key[key.column] = true;
  }
  return get_blocks(parts, is_key);
}

Batch PackedPiece::keys_of(Stride rows, const SortKeys& keys) const {
  return keys_in_blocks(std::array{BlockRows{wire.view, rows}}, keys);
}

Piece PackedPiece::unpacked() const { return {get_block(wire.view), 0, count}; }

Bytes PackedPiece::parcel_head() const {
  Bytes head;
  put(head, bytes);
  return head;
}

std::size_t RoundRows::bytes() const {
  std::size_t all = bytes_in(pieces);
  for (const PackedPiece& piece : packed) {
    all += piece.bytes;
  }
  return all;
}

void RoundRows::unpack(Team& team) {
  const std::size_t first = pieces.size();
  pieces.resize(first + packed.size());
  team.for_each(packed.size(), [&](std::size_t i, std::size_t) {
    pieces[first + i] = packed[i].unpacked();
    packed[i].wire = {};
  });
  packed.clear();
}

Bytes parcel_of(std::span<const Piece> pieces) {
  Bytes parcel;
  put(parcel, std::size_t{0});
  put(parcel, pieces.size());
  for (const Piece& piece : pieces) {
    put(parcel, static_cast<std::uint32_t>(piece.count));
  }
  put_block(parcel, pieces.empty() ? Batch() : concat(pieces));
  return parcel;
}

RoundRows rows_in_parcel(SharedBytes parcel, const SortKeys& keys) {
  RoundRows rows;
  WireReader in(parcel.view);
  if (const auto bytes = in.get<std::size_t>(); bytes != 0) {
    rows.packed.emplace_back(SharedBytes{std::move(parcel.owner), in.rest()}, bytes, keys);
    return rows;
  }
  WireReader counts(in.next(in.get<std::size_t>() * sizeof(std::uint32_t)));
  const Batch all = get_block(in.rest());
  for (std::size_t begin = 0; !counts.done(); begin += rows.pieces.back().count) {
    rows.pieces.push_back({all, begin, counts.get<std::uint32_t>()});
  }
  return rows;
}

}  // namespace quern::detail
