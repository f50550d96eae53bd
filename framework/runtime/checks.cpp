// Steps that pass their rows on unchanged, and may stop the job for what they see in them.

#include <mutex>

#include "checkpoint/checkpoint.h"
#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/rounds.h"
#include "runtime/steps.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

class Expect final : public Operator {
 public:
  Expect(Engine& engine, OperatorPtr input, ExprPtr condition, std::vector<ExprPtr> shown,
         std::function<Error(const Batch&)> explain)
      : Operator(input->schema()),
        engine_(engine),
        input_(std::move(input)),
        condition_(std::move(condition)),
        shown_(std::move(shown)),
        explain_(std::move(explain)) {}

  bool split_by(std::size_t column) override { return input_->split_by(column); }
  bool resume_from(Checkpoint& checkpoint) override { return input_->resume_from(checkpoint); }

  std::string explain() const override {
    return input_->explain() + "stop unless " + printable(condition_->text) + "\n";
  }

  void run(const Demand& demand, Consumer& consumer) override {
    const auto first = std::make_shared<Offender>();
    const std::string cause = "a row fails the condition " + printable(condition_->text);
    engine_.reviews.push_back({.after_failure = [&cluster = engine_.cluster(), first, cause,
                                                 explain = explain_](const Error& error) {
      // A row past a limit may have failed it, and the job for another cause.
      if (error.what() == cause) {
        const bool is_ours = cluster.min(first->split) == first->split;
        const Bytes row = std::ranges::max(cluster.all_gather(is_ours ? first->row : ""));
        throw explain(WireReader(row).get_batch());
      }
    }});
    Step step(consumer, [&](const Task& task, const Batch& batch) {
      Faults faults;
      const std::size_t good = good_rows(batch, faults);
      push(consumer, task, keep_columns(slice(batch, 0, good), demand.columns), faults);
      if (good < batch.rows()) {
        first->offer(task.split, evaluate(shown_, slice(batch, good, 1), faults));
        throw Error(cause);
      }
    });
    Demand of_input = demand;
    mark_columns(*condition_, of_input.columns);
    mark_columns(shown_, of_input.columns);
    input_->run(of_input, step);
  }

 private:
  struct Offender {
    void offer(std::uint64_t its_split, const Batch& its_row) {
      const std::scoped_lock lock(mutex);
      if (its_split < split) {
        split = its_split;
        row.clear();
        put_batch(row, its_row);
      }
    }

    std::mutex mutex;
    std::uint64_t split = no_limit;
    Bytes row;
  };

  // Before the first that fails the condition. Keeps only the faults among those.
  std::size_t good_rows(const Batch& batch, Faults& faults) const {
    const ColumnPtr holds = evaluate(*condition_, batch, faults);
    const auto outcomes = holds->ints();
    std::size_t good = 0;
    while (good < outcomes.size() && (outcomes[good] != 0 || holds->is_null(good))) {
      ++good;
    }
    std::erase_if(faults, [good](const Fault& fault) { return fault.row >= good; });
    return good;
  }

  Engine& engine_;
  OperatorPtr input_;
  ExprPtr condition_;
  std::vector<ExprPtr> shown_;
  std::function<Error(const Batch&)> explain_;
};

class Watch final : public Operator {
 public:
  Watch(Engine& engine, OperatorPtr input, Grouping grouping, Watcher watcher)
      : Operator(input->schema()),
        engine_(engine),
        input_(std::move(input)),
        grouping_(std::move(grouping)),
        watcher_(std::move(watcher)) {}

  bool split_by(std::size_t column) override { return input_->split_by(column); }
  bool resume_from(Checkpoint& checkpoint) override {
    checkpoint_ = &checkpoint;
    return input_->resume_from(checkpoint);
  }

  std::string explain() const override {
    return input_->explain() + "watch the values of " + list_exprs(grouping_.keys) + "\n";
  }

  void run(const Demand& demand, Consumer& consumer) override {
    if (checkpoint_ != nullptr && checkpoint_->state().bookmark.split_size != 0) {
      engine_.reviews.push_back({[watcher = watcher_] { watcher.check(watcher.regroup()); }});
      input_->run(demand, consumer);
      return;
    }
    std::vector<Combiner> combiners;
    combiners.reserve(engine_.team().threads());
    while (combiners.size() < engine_.team().threads()) {
      combiners.emplace_back(grouping_);
    }
    RowNumbers order(combiners.size());
    Demand of_input = demand;
    mark_columns(grouping_.keys, of_input.columns);
    bool needs_order = false;
    for (const Aggregate& aggregate : grouping_.aggregates) {
      mark_columns(aggregate.arguments, of_input.columns);
      needs_order = needs_order || aggregate.needs_order;
    }
    of_input.needs_order = of_input.needs_order || needs_order;
    Step step(consumer, [&](const Task& task, const Batch& batch) {
      // A row that a later step refuses may be set aside, and those after it then come again.
      const auto add = [&](std::size_t rows) {
        try {
          combiners[task.thread].add(slice(batch, 0, rows),
                                     needs_order ? order.next(task, rows) : nullptr);
        } catch (const RowError& error) {
          throw Error(error.fault.cause);
        }
      };
      try {
        consumer.consume(task, keep_columns(batch, demand.columns));
      } catch (const RowError& error) {
        add(error.fault.row);
        throw;
      }
      add(batch.rows());
    });
    input_->run(of_input, step);
    engine_.reviews.push_back(
        {[check = watcher_.check, groups = all_groups(combiners)] { check(groups); }});
  }

 private:
  // Collective.
  Batch all_groups(std::vector<Combiner>& combiners) const {
    Bytes own;
    for (Combiner& combiner : combiners) {
      put_batch(own, combiner.take_partials());
    }
    for (const Bytes& theirs : engine_.cluster().all_gather(own)) {
      for (WireReader in(theirs); !in.done();) {
        combiners[0].merge(in.get_batch());
      }
    }
    Faults faults;
    Batch groups = finish_partials(
        grouping_, sorted(combiners[0].take_partials(), leading_keys(grouping_.keys.size())),
        faults);
    return faults.empty() ? groups : throw Error(earliest(faults).cause);
  }

  Engine& engine_;
  OperatorPtr input_;
  Grouping grouping_;
  Watcher watcher_;
  Checkpoint* checkpoint_ = nullptr;
};

}  // namespace

OperatorPtr expect(Engine& engine, OperatorPtr input, ExprPtr condition, std::vector<ExprPtr> shown,
                   std::function<Error(const Batch&)> explain) {
  return std::make_unique<Expect>(engine, std::move(input), std::move(condition), std::move(shown),
                                  std::move(explain));
}

OperatorPtr watch(Engine& engine, OperatorPtr input, Grouping grouping, Watcher watcher) {
  return std::make_unique<Watch>(engine, std::move(input), std::move(grouping), std::move(watcher));
}

}  // namespace quern::detail
