// Pieces travel in parcels: the rows of several as one batch, and how many each has.

#include "shuffle/range_exchange.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <mutex>
#include <utility>

#include "cluster/grid.h"
#include "shuffle/parcels.h"

namespace quern::detail {
namespace {

// Those that take a rank's rows to the rows of the grid.
RankBounds first_stops(const RankBounds& bounds, const Grid& grid, std::size_t own_rank) {
  RankBounds stops{{}, {grid.stop_between(own_rank, 0)}};
  RowList kept;
  for (std::uint32_t part = 1; part < bounds.ranks.size(); ++part) {
    if (const std::size_t stop = grid.stop_between(own_rank, bounds.ranks[part]);
        stop != stops.ranks.back()) {
      kept.push_back(part - 1);
      stops.ranks.push_back(stop);
    }
  }
  stops.splitters = take(bounds.splitters, kept);
  return stops;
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

RangeExchange::RangeExchange(Cluster& cluster, Team& team, Pieces pieces, const RankBounds& bounds,
                             const SortKeys& keys)
    : cluster_(cluster), team_(team), keys_(keys) {
  if (!would_crumble(pieces, bounds)) {
    send(cut_for_ranks(std::move(pieces), bounds), false);
    return;
  }
  const RankBounds stops = first_stops(bounds, Grid(cluster.size()), cluster.rank());
  send(cut_for_ranks(std::move(pieces), stops), true);
  send(cut_for_ranks(finish(), bounds), true);
}

// It takes a piece to have rows for all ranks between those of its ends. Collective.
bool RangeExchange::would_crumble(const Pieces& pieces, const RankBounds& bounds) const {
  constexpr std::uint64_t crumb_rows = 1024;  // which cost as much as a piece does by itself
  const Grid grid(cluster_.size());
  if (!grid.would_save_on(cluster_.size() * (cluster_.size() - 1))) {
    return false;
  }
  std::uint64_t cuts = 0;
  std::vector<bool> is_reached(bounds.ranks.size());
  for (const Piece& piece : pieces) {
    const std::size_t first = part_of(piece.batch, piece.begin, bounds.splitters, keys_);
    const std::size_t last =
        part_of(piece.batch, piece.begin + piece.count - 1, bounds.splitters, keys_);
    const std::size_t parts = last + 1 - first;
    std::fill_n(is_reached.begin() + static_cast<std::ptrdiff_t>(first), parts, true);
    cuts += std::min(parts, piece.count) - 1;
  }
  using Counts = std::array<std::uint64_t, 3>;
  Bytes own;
  put(own,
      Counts{std::min<std::uint64_t>(
                 static_cast<std::uint64_t>(std::ranges::count(is_reached, true)), rows_in(pieces)),
             cuts, rows_in(pieces)});
  const auto [messages, all_cuts, rows] =
      WireReader(cluster_.combine(own, add_words)).get<Counts>();
  return grid.would_save_on(messages) && rows < all_cuts * crumb_rows;
}

std::vector<Pieces> RangeExchange::cut_for_ranks(Pieces pieces, const RankBounds& bounds) const {
  std::vector<Pieces> by_rank(cluster_.size());
  std::vector<std::mutex> locks(cluster_.size());
  team_.for_each(pieces.size(), [&](std::size_t i, std::size_t) {
    cut_at(std::move(pieces[i]), bounds.splitters, keys_, [&](std::size_t part, Piece rows) {
      const std::scoped_lock lock(locks[bounds.ranks[part]]);
      by_rank[bounds.ranks[part]].push_back(std::move(rows));
    });
  });
  return by_rank;
}

// A piece that is not small is a parcel by itself, and so is not copied first.
void RangeExchange::send(std::vector<Pieces> by_rank, bool merges) {
  own_ = std::exchange(by_rank[cluster_.rank()], {});
  if (merges && !own_.empty()) {  // Else they would keep all rows that they were cut from.
    const Batch rows = merged(own_, keys_);
    own_ = {{rows, 0, rows.rows()}};
  }
  std::vector<std::pair<std::size_t, std::span<const Piece>>> parcels;
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    for (std::span<const Piece> rest = by_rank[rank]; !rest.empty();) {
      parcels.emplace_back(rank, merges ? rest : first_rows_of(rest, batch_rows / 2));
      rest = rest.subspan(parcels.back().second.size());
    }
  }
  Parcels outgoing(by_rank.size());
  team_.for_each(parcels.size(), [&](std::size_t i, std::size_t) {
    const auto [rank, pieces] = parcels[i];
    if (merges) {
      const Batch rows = merged({pieces.begin(), pieces.end()}, keys_);
      outgoing.add(rank, parcel_of(std::array{Piece{rows, 0, rows.rows()}}));
    } else {
      outgoing.add(rank, parcel_of(pieces));
    }
  });
  by_rank.clear();
  exchange_.emplace(cluster_, outgoing.take());
}

Pieces RangeExchange::finish() {
  const std::vector<Bytes> incoming = exchange_->finish();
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
  return std::exchange(own_, {});
}

}  // namespace quern::detail
