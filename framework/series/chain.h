#pragma once

#include <span>
#include <vector>

#include "cluster/cluster.h"
#include "cluster/team.h"
#include "series/function.h"

namespace quern::detail {

/// A slice of a merge whose rows are sorted by series. It may have none.
struct SeriesSlice {
  Batch rows;
  RowList starts;        ///< the first row of each series in it
  bool goes_on = false;  ///< whether its last series does, in a later slice
  Faults faults;
};

/// Runs one function along the slices of all ranks, round after round.
///
/// Only a slice's first series, its head, can depend on earlier slices. The rest is computed at
/// once. Most slices then know the state that they leave, and all heads can run at once too. Where
/// a series fills whole slices and has no overlap, its state goes from one to the next in turn.
class SeriesChain {
 public:
  /// The results become column `column` of the slices.
  SeriesChain(const SeriesFunction& function, std::size_t column, Cluster& cluster, Team& team)
      : function_(function),
        column_(column),
        cluster_(cluster),
        team_(team),
        carried_(function.make()) {}

  /// Collective.
  void run_round(std::span<SeriesSlice> slices);

  /// What the next round starts from. Only rank 0's counts.
  SeriesState& carried() { return *carried_; }

 private:
  using StatePtr = std::unique_ptr<SeriesState>;

  struct Work {
    Batch head;
    Column body;
    bool knows_state = false;  // that it leaves, without its head
    StatePtr state;
  };

  Work start(SeriesSlice& slice) const;
  void run_heads(std::size_t first, StatePtr state);
  void pass_between_ranks();

  const SeriesFunction& function_;
  std::size_t column_;
  Cluster& cluster_;
  Team& team_;
  StatePtr carried_;  // on rank 0, from the last round

  std::span<SeriesSlice> slices_;
  std::vector<Work> work_;
  StatePtr last_;  // after this rank's slices, once that is known
};

}  // namespace quern::detail
