#pragma once

#include <optional>

#include "cluster/exchange.h"
#include "cluster/team.h"
#include "shuffle/quantiles.h"

namespace quern::detail {

/// Sorted pieces on their way to the ranks whose range of keys they are in.
///
/// Among many ranks they would be cut into crumbs. Then they go by way of a Grid, and are merged at
/// each stop, so that a rank handles about as many pieces as a row has ranks.
class RangeExchange {
 public:
  /// Collective.
  RangeExchange(Cluster& cluster, Team& team, Pieces pieces, const RankBounds& bounds,
                const SortKeys& keys);

  /// Waits for this rank's pieces.
  Pieces finish();

 private:
  bool would_crumble(const Pieces& pieces, const RankBounds& bounds) const;
  std::vector<Pieces> cut_for_ranks(Pieces pieces, const RankBounds& bounds) const;
  void send(std::vector<Pieces> by_rank, bool merges);

  Cluster& cluster_;
  Team& team_;
  const SortKeys& keys_;
  Pieces own_;
  std::optional<Exchange> exchange_;
};

}  // namespace quern::detail
