#pragma once

#include <optional>

#include "cluster/exchange.h"
#include "cluster/team.h"
#include "shuffle/key_ranges.h"

namespace quern::detail {

/// Sorted pieces on their way to the ranks whose range of keys they are in.
///
/// Among many ranks they would be cut into crumbs. Then they go by way of a Grid, and are merged at
/// each stop, so that a rank handles about as many pieces as a row has ranks.
class RangeExchange {
 public:
  /// Collective.
  RangeExchange(Cluster& cluster, Team& team, RoundRows rows, const KeyRanges& ranges,
                const SortKeys& keys);

  /// Waits for this rank's pieces.
  RoundRows finish();

 private:
  bool would_crumble(const RoundRows& rows, const KeyRanges& ranges) const;
  void send_directly(RoundRows rows, const KeyRanges& ranges);
  void send_merged(Pieces pieces, const KeyRanges& ranges);

  Cluster& cluster_;
  Team& team_;
  const SortKeys& keys_;
  RoundRows own_;
  std::optional<Exchange> exchange_;
};

}  // namespace quern::detail
