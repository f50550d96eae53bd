#include <algorithm>

#include "checkpoint/saved_runs.h"
#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/resuming.h"
#include "runtime/rounds.h"
#include "runtime/steps.h"
#include "shuffle/merge.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

/// Each thread combines its rows until its table is full, and then the table becomes a sorted run
/// of partial results. The merge brings each key's partials together.
class GroupBy final : public Operator {
 public:
  GroupBy(Engine& engine, OperatorPtr input, Grouping grouping, Schema schema)
      : Operator(std::move(schema)),
        engine_(engine),
        input_(std::move(input)),
        grouping_(std::move(grouping)),
        checkpoint_(claim_checkpoint(engine, *input_)),
        is_local_(checkpoint_ == nullptr && !grouping_.keys.empty() &&
                  grouping_.keys[0]->kind == Expr::Kind::Column &&
                  input_->split_by(grouping_.keys[0]->column)) {}

  bool split_by(std::size_t column) override { return is_local_ && column == 0; }

  std::string explain() const override {
    std::string results;
    for (const Field& field : std::span(schema()).subspan(grouping_.keys.size())) {
      add_to_list(results, field.name);
    }
    const std::string keys =
        grouping_.keys.empty() ? "all rows" : "by " + list_exprs(grouping_.keys);
    return input_->explain() + "combine " + keys + " on each thread" +
           (results.empty() ? "" : ": " + results) +
           (is_local_ ? "\nno shuffle: each split holds whole groups\n"
                      : "\nshuffle: merge the partial results\n");
  }

  void run(const Demand& demand, Consumer& consumer) override {
    if (is_local_) {
      group_each_split(consumer);
      return;
    }
    Runs runs(engine_.workspace(), leading_keys(grouping_.keys.size()), 0, demand.limit);
    runs.combine_with([this](const Batch& same) { return combine_partials(grouping_, same); });
    combine(runs);
    engine_.recorder().start_phase("merge groups");
    Merge merge(runs, engine_.cluster(), engine_.team());
    run_merge(engine_, merge, consumer, [&](std::size_t slice, const Task& task) {
      if (const Batch partials = merge.take_slice(slice); partials.rows() != 0) {
        engine_.recorder().count_rows(partials.rows());
        Faults faults;
        const Batch results = finish_partials(grouping_, partials, faults);
        push(consumer, task, results, faults);
      }
    });
  }

 private:
  Demand demand_of_input() const {
    Demand demand{std::vector<bool>(input_->schema().size()), no_limit, false};
    mark_columns(grouping_.keys, demand.columns);
    for (const Aggregate& aggregate : grouping_.aggregates) {
      mark_columns(aggregate.arguments, demand.columns);
      demand.needs_order = demand.needs_order || aggregate.needs_order;
    }
    return demand;
  }

  std::vector<Combiner> make_combiners() const {
    std::vector<Combiner> combiners;
    combiners.reserve(engine_.team().threads());
    for (std::size_t thread = 0; thread < engine_.team().threads(); ++thread) {
      combiners.emplace_back(grouping_);
    }
    return combiners;
  }

  void group_each_split(Consumer& consumer) {
    std::vector<Combiner> combiners = make_combiners();
    const Demand demand = demand_of_input();
    RowNumbers order(combiners.size());
    Step step(
        consumer,
        [&](const Task& task, const Batch& batch) {
          combiners[task.thread].add(batch,
                                     demand.needs_order ? order.next(task, batch.rows()) : nullptr);
        },
        [&](const Task& task) {
          if (const Batch partials = combiners[task.thread].take_partials(); partials.rows() != 0) {
            Faults faults;
            const Batch results = finish_partials(
                grouping_, sorted(partials, leading_keys(grouping_.keys.size())), faults);
            push(consumer, task, results, faults);
          }
        });
    input_->run(demand, step);
  }

  void empty_if_full(Combiner& combiner, Runs& runs) const {
    if (combiner.bytes() >= engine_.workspace().run_bytes) {
      runs.add_run(combiner.take_partials());
    }
  }

  // As one table for the rank, which takes the place of the one that was saved before.
  void save_groups(std::vector<Combiner>& combiners, Runs& runs) const {
    for (Combiner& other : std::span(combiners).subspan(1)) {
      combiners[0].merge(other.take_partials());
      empty_if_full(combiners[0], runs);
    }
    const Batch partials = combiners[0].take_partials();
    combiners[0].merge(partials);
    Bytes bytes;
    put_batch(bytes, partials);
    checkpoint_->put(SavedKind::Groups, bytes);
  }

  void combine(Runs& runs) {
    Team& team = engine_.team();
    std::vector<Combiner> combiners = make_combiners();
    if (grouping_.keys.empty()) {
      combiners[0].add_empty_group();
    }
    const Demand demand = demand_of_input();
    RowNumbers order(team.threads());
    Collector collector([&](const Task& task, const Batch& batch) {
      Combiner& combiner = combiners[task.thread];
      combiner.add(batch, demand.needs_order ? order.next(task, batch.rows()) : nullptr);
      empty_if_full(combiner, runs);
    });
    std::optional<SavedRuns> saved;
    if (checkpoint_ != nullptr) {
      saved.emplace(*checkpoint_, runs, team);
      checkpoint_->restore(SavedKind::Groups, [&](std::string_view bytes, std::size_t thread) {
        combiners[thread].merge(WireReader(bytes).get_batch());
        empty_if_full(combiners[thread], runs);
      });
      checkpoint_->on_save([&] {
        save_groups(combiners, runs);
        saved->save();
      });
    }
    input_->run(demand, collector);
    if (checkpoint_ != nullptr) {
      checkpoint_->stop_saving();
    }
    team.for_each(combiners.size(),
                  [&](std::size_t i, std::size_t) { runs.add_run(combiners[i].take_partials()); });
  }

  Engine& engine_;
  OperatorPtr input_;
  Grouping grouping_;
  Checkpoint* checkpoint_;
  bool is_local_;
};

}  // namespace

OperatorPtr group(Engine& engine, OperatorPtr input, Grouping grouping, Schema schema) {
  return std::make_unique<GroupBy>(engine, std::move(input), std::move(grouping),
                                   std::move(schema));
}

}  // namespace quern::detail
