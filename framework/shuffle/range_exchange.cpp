// Pieces travel in parcels: the rows of several as one batch, and how many each has.

#include "shuffle/range_exchange.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "shuffle/parcels.h"

namespace quern::detail {
namespace {

std::vector<Pieces> cut_for_ranks(std::size_t ranks, Team& team, const Pieces& pieces,
                                  const RankBounds& bounds, const SortKeys& keys) {
  std::vector<Pieces> by_rank(ranks);
  std::vector<std::mutex> locks(ranks);
  team.for_each(pieces.size(), [&](std::size_t i, std::size_t) {
    cut_at(pieces[i], bounds.splitters, keys, [&](std::size_t part, Piece rows) {
      const std::scoped_lock lock(locks[bounds.ranks[part]]);
      by_rank[bounds.ranks[part]].push_back(std::move(rows));
    });
  });
  return by_rank;
}

Bytes parcel_of(std::span<const Piece> pieces) {
  Bytes parcel;
  put_batch(parcel, concat(pieces));
  for (const Piece& piece : pieces) {
    put(parcel, static_cast<std::uint32_t>(piece.count));
  }
  return parcel;
}

}  // namespace

RangeExchange::RangeExchange(Cluster& cluster, Team& team, const Pieces& pieces,
                             const RankBounds& bounds, const SortKeys& keys)
    : team_(team),
      exchange_(cluster,
                pack(cluster.rank(), cut_for_ranks(cluster.size(), team, pieces, bounds, keys))) {}

// A piece that is not small is a parcel by itself, and so is not copied first.
std::vector<Bytes> RangeExchange::pack(std::size_t own_rank, std::vector<Pieces> by_rank) {
  constexpr std::size_t enough_rows = batch_rows / 2;
  own_ = std::exchange(by_rank[own_rank], {});
  std::vector<std::pair<std::size_t, std::span<const Piece>>> parcels;
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    for (std::span<const Piece> rest = by_rank[rank]; !rest.empty();) {
      std::size_t count = 1;
      for (std::size_t rows = rest[0].count; count < rest.size() && rows < enough_rows; ++count) {
        rows += rest[count].count;
      }
      parcels.emplace_back(rank, rest.first(count));
      rest = rest.subspan(count);
    }
  }
  Parcels outgoing(by_rank.size());
  team_.for_each(parcels.size(), [&](std::size_t i, std::size_t) {
    outgoing.add(parcels[i].first, parcel_of(parcels[i].second));
  });
  return outgoing.take();
}

Pieces RangeExchange::finish() {
  const std::vector<Bytes> incoming = exchange_.finish();
  const std::vector<std::string_view> parcels = Parcels::in(incoming);
  std::vector<Pieces> unpacked(parcels.size());
  team_.for_each(parcels.size(), [&](std::size_t i, std::size_t) {
    WireReader in(parcels[i]);
    const Batch rows = in.get_batch();
    for (std::size_t begin = 0; !in.done(); begin += unpacked[i].back().count) {
      unpacked[i].push_back({rows, begin, in.get<std::uint32_t>()});
    }
  });
  for (Pieces& pieces : unpacked) {
    std::ranges::move(pieces, std::back_inserter(own_));
  }
  return std::move(own_);
}

}  // namespace quern::detail
