#pragma once

#include <map>
#include <mutex>

#include "connector/consumer.h"
#include "exec/job.h"
#include "plan/plan.h"
#include "shuffle/block_store.h"

namespace quern::detail {

/// Each rank keeps the splits that it made, in memory or in a scratch file, to read them again.
struct KeptRows {
  struct Entry {
    std::uint64_t split;  // as it was numbered when it was made
    std::uint64_t rank;
    std::uint64_t rows;
  };

  KeptRows(Workspace& workspace, Schema columns) : schema(std::move(columns)), store(workspace) {}

  Schema schema;
  BlockStore store;
  std::map<std::uint64_t, std::pair<std::uint64_t, std::vector<Block>>>
      own;                 // rows and blocks, by split
  std::vector<Entry> all;  // of all ranks, in order
};

class Keeper final : public BatchSink {
 public:
  explicit Keeper(Engine& engine) : engine_(engine) {}

  const std::shared_ptr<KeptRows>& kept() const { return kept_; }

  Intake prepare(const Schema& schema, const Saving& /*saving*/) override {
    kept_ = std::make_shared<KeptRows>(engine_.workspace(), schema);
    return {};
  }

  void consume(const Task& task, const Batch& batch) override;

  // So that the splits are small enough for any later job.
  bool holds_rounds() const override { return true; }

  void flush() override;

  /// Adds what a ledger holds, and has it save what comes. Collective.
  void keep_in(Job& job, Ledger& ledger);

 private:
  void add(std::uint64_t split, std::uint64_t rows, Block block);

  Engine& engine_;
  std::mutex mutex_;
  std::shared_ptr<KeptRows> kept_;
};

/// Runs the input of a Keep step, unless the job has its rows already. Collective.
const KeptRows& keep_rows(Job& job, const Plan& plan);

}  // namespace quern::detail
