#pragma once

#include "checkpoint/checkpoint.h"
#include "shuffle/runs.h"

namespace quern::detail {

/// Keeps a checkpoint abreast of the runs of a shuffle, until their merge begins.
class SavedRuns {
 public:
  /// Adds the saved runs to `runs`, less the rows that are in finished files. Collective.
  SavedRuns(Checkpoint& checkpoint, Runs& runs, Team& team);

  /// Puts the runs that are new.
  void save();

 private:
  Checkpoint& checkpoint_;
  Runs& runs_;
  Team& team_;
  std::size_t saved_ = 0;
};

}  // namespace quern::detail
