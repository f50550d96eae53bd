// Each rank keeps the splits that it made, and later pushes them again in the same rounds.

#include <map>
#include <mutex>

#include "quern/dataset.h"
#include "runtime/engine.h"
#include "runtime/job.h"
#include "runtime/rounds.h"
#include "runtime/steps.h"
#include "shuffle/block_store.h"

namespace quern {
namespace detail {
namespace {

class KeptRows final : public Consumer {
 public:
  using Round = std::map<std::uint64_t, std::vector<Block>>;  // by split

  KeptRows(Engine& engine, Schema schema)
      : engine_(engine), schema_(std::move(schema)), store_(engine.workspace()) {}

  const Schema& schema() const { return schema_; }

  void consume(const Task& task, const Batch& batch) override {
    Block block = store_.put(batch);
    engine_.recorder().count_written(batch.rows());
    const std::scoped_lock lock(mutex_);
    current_[task.split].push_back(std::move(block));
  }

  bool end_round() override {
    rounds_.emplace_back(current_.begin(), current_.end());
    current_.clear();
    return true;
  }

  bool holds_rounds() const override { return true; }

  void push_all(Consumer& consumer) const {
    engine_.recorder().start_phase("read kept rows");
    for (const auto& splits :
         std::span(rounds_).first(engine_.is_rehearsing() ? 0 : rounds_.size())) {
      const auto push_split = [&](std::size_t index, const Task& task) {
        for (const Block& block : splits[index].second) {
          push(consumer, task, store_.get(block));
        }
      };
      if (!run_round(
              engine_, consumer, splits.size(), [&](std::size_t i) { return splits[i].first; },
              push_split)) {
        return;
      }
    }
  }

 private:
  Engine& engine_;
  Schema schema_;
  BlockStore store_;
  std::mutex mutex_;
  Round current_;
  std::vector<std::vector<Round::value_type>> rounds_;
};

class Replay final : public Operator {
 public:
  explicit Replay(std::shared_ptr<const KeptRows> rows)
      : Operator(rows->schema()), rows_(std::move(rows)) {}

  std::string explain() const override { return "read rows that were kept\n"; }
  void run(const Demand& /*demand*/, Consumer& consumer) override { rows_->push_all(consumer); }

 private:
  std::shared_ptr<const KeptRows> rows_;
};

/// Is never read again, but still keeps an output from replacing its files.
class SpentSource final : public Source {
 public:
  explicit SpentSource(std::shared_ptr<Source> source) : source_(std::move(source)) {}

  Schema schema() const override { return {}; }
  std::uint64_t size() const override { return 0; }
  void read(Split /*split*/, Scan& /*scan*/) const override {}
  bool reads(const std::string& path) const override { return source_->reads(path); }

 private:
  std::shared_ptr<Source> source_;
};

}  // namespace
}  // namespace detail

Materialized materialize(const Dataset& dataset) {
  const detail::Plan& plan = *dataset.plan();
  std::shared_ptr<detail::KeptRows> kept;
  const auto attempt = [&](detail::OperatorPtr all) {
    const detail::OperatorPtr rows = without_hidden(std::move(all));
    kept = std::make_shared<detail::KeptRows>(plan.engine(), rows->schema());
    rows->run({std::vector<bool>(rows->schema().size(), true)}, *kept);
  };
  Summary summary = run_job(plan, attempt, [] {});
  detail::Plan::Sources spent;
  for (const auto& source : plan.sources()) {
    spent.push_back(std::make_shared<detail::SpentSource>(source));
  }
  return {Dataset(std::make_shared<const detail::Plan>(
              plan.engine(), std::move(spent),
              [kept] { return std::make_unique<detail::Replay>(kept); })),
          std::move(summary)};
}

}  // namespace quern
