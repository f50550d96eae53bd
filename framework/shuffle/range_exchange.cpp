#include "shuffle/range_exchange.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "cluster/grid.h"
#include "shuffle/parcels.h"

namespace quern::detail {
namespace {

// Those that take a rank's rows to the rows of the grid.
KeyRanges first_stops(const KeyRanges& ranges, const Grid& grid, std::size_t own_rank) {
  KeyRanges stops{{}, {grid.stop_between(own_rank, 0)}};
  RowList kept;
  for (std::uint32_t part = 1; part < ranges.owners.size(); ++part) {
    if (const std::size_t stop = grid.stop_between(own_rank, ranges.owners[part]);
        stop != stops.owners.back()) {
      kept.push_back(part - 1);
      stops.owners.push_back(stop);
    }
  }
  stops.splitters = take(ranges.splitters, kept);
  return stops;
}

}  // namespace

RangeExchange::RangeExchange(Cluster& cluster, Team& team, RoundRows rows, const KeyRanges& ranges,
                             const SortKeys& keys)
    : cluster_(cluster), team_(team), keys_(keys) {
  if (!would_crumble(rows, ranges)) {
    send_directly(std::move(rows), ranges);
    return;
  }
  rows.unpack(team);
  send_merged(std::move(rows.pieces), first_stops(ranges, Grid(cluster.size()), cluster.rank()));
  send_merged(finish().pieces, ranges);
}

// Collective.
bool RangeExchange::would_crumble(const RoundRows& rows, const KeyRanges& ranges) const {
  constexpr std::uint64_t crumb_rows = 1024;  // which cost as much as a piece does by itself
  const Grid grid(cluster_.size());
  if (!grid.would_save_on(cluster_.size() * (cluster_.size() - 1))) {
    return false;
  }
  struct Counts {
    std::uint64_t messages = 0;
    std::uint64_t cuts = 0;
    std::uint64_t rows = 0;
  } own;
  std::vector<bool> is_reached(ranges.owners.size());
  for (const Reach& reach : reaches_of(rows, ranges, keys_)) {
    std::fill_n(is_reached.begin() + static_cast<std::ptrdiff_t>(reach.first),
                reach.last + 1 - reach.first, true);
    own.cuts += reach.cuts();
    own.rows += reach.rows;
  }
  own.messages =
      std::min(static_cast<std::uint64_t>(std::ranges::count(is_reached, true)), own.rows);
  Bytes bytes;
  put(bytes, own);
  const auto all = WireReader(cluster_.combine(bytes, add_words)).get<Counts>();
  return grid.would_save_on(all.messages) && all.rows < all.cuts * crumb_rows;
}

// A piece that is not small is a parcel by itself, and so is not copied first.
void RangeExchange::send_directly(RoundRows rows, const KeyRanges& ranges) {
  Parcels outgoing(cluster_.size());
  for (PackedPiece& piece : std::exchange(rows.packed, {})) {
    const Reach reach = reach_of(piece, ranges, keys_);
    const std::size_t rank = ranges.owners[reach.first];
    if (reach.first != reach.last || rank == cluster_.rank()) {
      (reach.first != reach.last ? rows : own_).packed.push_back(std::move(piece));
    } else {
      outgoing.add(rank, piece.parcel_head(), piece.wire);
    }
  }
  rows.unpack(team_);
  std::vector<Pieces> by_rank =
      cut_by(team_, std::move(rows.pieces), ranges, keys_, cluster_.size());
  own_.pieces = std::exchange(by_rank[cluster_.rank()], {});
  std::vector<std::pair<std::size_t, std::span<const Piece>>> parcels;
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    for (std::span<const Piece> rest = by_rank[rank]; !rest.empty();) {
      parcels.emplace_back(rank, first_rows_of(rest, batch_rows / 2));
      rest = rest.subspan(parcels.back().second.size());
    }
  }
  team_.for_each(parcels.size(), [&](std::size_t i, std::size_t) {
    outgoing.add(parcels[i].first, parcel_of(parcels[i].second));
  });
  by_rank.clear();
  exchange_.emplace(cluster_, outgoing.take());
}

// This rank's own pieces are merged too, or they would keep all rows that they were cut from.
void RangeExchange::send_merged(Pieces pieces, const KeyRanges& ranges) {
  std::vector<Pieces> by_rank = cut_by(team_, std::move(pieces), ranges, keys_, cluster_.size());
  std::vector<std::size_t> ranks;
  std::ranges::copy_if(ranges.owners, std::back_inserter(ranks),
                       [&](std::size_t rank) { return !by_rank[rank].empty(); });
  Parcels outgoing(cluster_.size());
  team_.for_each(ranks.size(), [&](std::size_t i, std::size_t) {
    const Batch rows = merged(std::exchange(by_rank[ranks[i]], {}), keys_);
    const Pieces one = {{rows, 0, rows.rows()}};
    if (ranks[i] == cluster_.rank()) {
      own_.pieces = one;
    } else {
      outgoing.add(ranks[i], parcel_of(one));
    }
  });
  exchange_.emplace(cluster_, outgoing.take());
}

RoundRows RangeExchange::finish() {
  const auto incoming = std::make_shared<const std::vector<Bytes>>(exchange_->finish());
  const std::vector<std::string_view> parcels = Parcels::in(*incoming);
  std::vector<RoundRows> opened(parcels.size());
  team_.for_each(parcels.size(), [&](std::size_t i, std::size_t) {
    opened[i] = rows_in_parcel({incoming, parcels[i]}, keys_);
  });
  for (RoundRows& rows : opened) {
    std::ranges::move(rows.pieces, std::back_inserter(own_.pieces));
    std::ranges::move(rows.packed, std::back_inserter(own_.packed));
  }
  return std::exchange(own_, {});
}

}  // namespace quern::detail
