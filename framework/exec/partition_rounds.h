#pragma once

#include <vector>

#include "exec/rounds.h"

namespace quern::detail {

/// Deals partitions to the ranks by their pace, and works through them.
class PartitionRounds {
 public:
  using Work = std::function<void(std::size_t partition, const Task& task)>;

  /// There are `count`, or as many as an earlier run had.
  PartitionRounds(Job& job, std::size_t count);

  /// By partition.
  const std::vector<std::size_t>& owners() const { return owners_; }
  const std::vector<bool>& done() const { return done_; }

  /// Has their owners do those that are not done or `left_out`, each as a split. Returns whether
  /// the consumer wants more. Collective.
  bool run(Consumer& consumer, const std::vector<bool>& left_out, const Work& work);

  /// For one that was left out. Collective.
  void note_done(std::size_t partition);

 private:
  Job& job_;
  Ledger ledger_;
  std::vector<bool> done_;
  std::vector<std::size_t> owners_;
};

/// So many that each thread has several, and more if there is a checkpoint to save between them.
std::size_t usual_partitions(const Job& job);

}  // namespace quern::detail
