#pragma once

#include <mutex>
#include <vector>

#include "exec/job.h"
#include "plan/plan.h"
#include "shuffle/partitions.h"

namespace quern::detail {

/// The rows of one side of a join. Each rank holds those that it has read.
class HeldSide {
 public:
  /// Consecutive rows, whose numbers count up from `first`.
  struct Part {
    std::int64_t first = 0;
    std::size_t rows = 0;
    Block block;
    std::size_t bytes = 0;
  };

  /// Runs `input`, and keeps its `wanted` columns. Collective.
  HeldSide(Job& job, const Plan& input, std::vector<bool> wanted);

  /// These two are of all ranks.
  std::uint64_t rows() const { return rows_; }
  std::uint64_t bytes() const { return bytes_; }

  const BlockStore& store() const { return store_; }
  std::vector<Part>& parts() { return parts_; }

  /// Gives up all parts, whose rows then end with a column for their numbers. Collective.
  void deal_to(Partitions& partitions, bool with_numbers = true);

  /// Gives up all parts. Every rank gets all rows, in order. Collective.
  Batch take_all();

 private:
  void add(Part part);

  Job& job_;
  const Schema& schema_;
  std::vector<bool> wanted_;
  BlockStore store_;
  std::mutex mutex_;
  std::vector<Part> parts_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace quern::detail
