#include "shuffle/sort.h"

#include "checkpoint/saved_runs.h"
#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/shuffling.h"
#include "runtime/steps.h"
#include "shuffle/merge.h"

namespace quern::detail {
namespace {

class Sort final : public Operator {
 public:
  Sort(Engine& engine, OperatorPtr input, SortKeys keys, Checkpoint* checkpoint)
      : Operator(input->schema()),
        engine_(engine),
        input_(std::move(input)),
        keys_(std::move(keys)),
        checkpoint_(checkpoint),
        is_local_(checkpoint == nullptr && splits_by_first(*input_, keys_)) {}

  bool absorb(const ExprPtr& condition) override { return input_->absorb(condition); }

  std::string explain() const override {
    return input_->explain() +
           (is_local_ ? "no shuffle: sort each split by " : "shuffle: sort by ") +
           list_keys(schema(), keys_) + "\n";
  }

  void run(const Demand& demand, Consumer& consumer) override {
    if (!demand.needs_order) {
      input_->run(demand, consumer);
      return;
    }
    std::vector<bool> wanted = demand.columns;
    for (const SortKey& key : keys_) {
      wanted[key.column] = true;
    }
    SortKeys keys = keys_;
    keys.push_back({schema().size()});
    if (is_local_ && demand.round_bytes == 0) {
      for_whole_splits(engine_, *input_, {wanted}, consumer,
                       [&](const Task& task, const Batch& rows) {
                         push(consumer, task, columns_of(sorted(rows, keys), 0, schema().size()));
                       });
      return;
    }
    Runs runs(engine_.workspace(), keys, engine_.team().threads(), demand.limit);
    runs.lengthen_rounds(demand.round_bytes);
    std::optional<SavedRuns> saved;
    std::function<void(const Merge&)> after_round;
    if (checkpoint_ != nullptr) {
      saved.emplace(*checkpoint_, runs, engine_.team());
      checkpoint_->on_save([&saved] {
        if (saved) {
          saved->save();
        }
      });
      after_round = [this](const Merge& merge) {
        if (merge.bound().rows() != 0 && checkpoint_->is_due()) {
          checkpoint_->save(checkpoint_->state().bookmark, merge.bound());
        }
      };
    }
    collect_numbered(engine_, *input_, wanted,
                     [&](const Task& task, const Batch& batch) { runs.add(task.thread, batch); });
    saved.reset();
    push_sorted(engine_, runs, "sort", schema().size(), consumer, after_round);
    if (checkpoint_ != nullptr) {
      checkpoint_->stop_saving();
    }
  }

 private:
  Engine& engine_;
  OperatorPtr input_;
  SortKeys keys_;
  Checkpoint* checkpoint_;
  bool is_local_;
};

}  // namespace

OperatorPtr sort(Engine& engine, OperatorPtr input, SortKeys keys, Checkpoint* checkpoint) {
  return std::make_unique<Sort>(engine, std::move(input), std::move(keys), checkpoint);
}

}  // namespace quern::detail
