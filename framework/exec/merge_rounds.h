#pragma once

#include <functional>

#include "exec/rounds.h"
#include "shuffle/merge.h"

namespace quern::detail {

/// The slices of a merge that a rank which has run out may take from another.
enum class Movable : std::uint8_t { All, WholeSeries, None };

using OnSlice = std::function<void(std::size_t slice, const Task& task)>;

/// Runs a merge as a phase, or what an earlier run has left of it: a split for each slice, which
/// `work` pushes. `prepare`, if given, runs on the main thread before each round.
void run_merge(Job& job, Merge& merge, Movable movable, Consumer& consumer, const OnSlice& work,
               const std::function<void()>& prepare = {});

/// How far a merge has come, as a checkpoint has it.
class MergeMark {
 public:
  /// Has the merge skip what is done. All rows that equal the bound in so many `keys` are yet to
  /// be.
  MergeMark(Job& job, Merge& merge, std::size_t keys);

  /// Once the consumer has taken all rows of a round. Collective.
  void end_round();

  /// The number of the consumer's next split.
  std::uint64_t splits = 0;

 private:
  Job& job_;
  const Merge& merge_;
  Ledger ledger_;
};

}  // namespace quern::detail
