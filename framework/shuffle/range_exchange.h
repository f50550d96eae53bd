#pragma once

#include "cluster/exchange.h"
#include "cluster/team.h"
#include "shuffle/quantiles.h"

namespace quern::detail {

/// Sorted pieces on their way to the ranks whose range of keys they are in.
class RangeExchange {
 public:
  /// Collective.
  RangeExchange(Cluster& cluster, Team& team, const Pieces& pieces, const RankBounds& bounds,
                const SortKeys& keys);

  /// Waits for this rank's pieces.
  Pieces finish();

 private:
  std::vector<Bytes> pack(std::size_t own_rank, std::vector<Pieces> by_rank);

  Team& team_;
  Pieces own_;
  Exchange exchange_;
};

}  // namespace quern::detail
