#include <algorithm>

#include "exec/large_groups.h"
#include "exec/run_maker.h"
#include "exec/shuffling.h"
#include "plan/needs.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

/// Each thread makes sorted runs of partial results. The merge brings each key's partials together.
class GroupBy {
 public:
  GroupBy(Job& job, const Plan& plan, const Aggregation& step)
      : job_(job),
        plan_(plan),
        grouping_(step.grouping),
        needs_order_(order_needed(plan, 0)),
        is_local_(step.is_local) {}

  void run(Consumer& consumer) {
    if (is_local_) {
      group_each_split(consumer);
      return;
    }
    auto runs = std::make_unique<Runs>(job_.workspace(), leading_keys(grouping_.keys.size()), 0,
                                       plan_.needs().limit);
    fill_runs(job_, *runs, [&] { combine(*runs); });
    const Partials all = within_memory(job_, {grouping_, std::move(runs)});
    all.runs->combine_with([&](const Batch& same) { return combine_partials(all.grouping, same); });
    job_.recorder().start_phase("merge groups");
    Merge merge(*all.runs, job_.cluster(), job_.team());
    run_merge(job_, merge, Movable::All, consumer, [&](std::size_t slice, const Task& task) {
      if (const Batch partials = merge.take_slice(slice); partials.rows() != 0) {
        job_.recorder().count_rows(partials.rows());
        Faults faults;
        const Batch results = finish_partials(all.grouping, partials, faults);
        push(consumer, task, results, faults);
      }
    });
  }

 private:
  std::vector<Combiner> make_combiners() const {
    std::vector<Combiner> combiners;
    combiners.reserve(job_.team().threads());
    for (std::size_t thread = 0; thread < job_.team().threads(); ++thread) {
      combiners.emplace_back(grouping_);
    }
    return combiners;
  }

  void group_each_split(Consumer& consumer) {
    std::vector<Combiner> combiners = make_combiners();
    RowNumbers order(combiners.size());
    Step step(
        consumer,
        [&](const Task& task, const Batch& batch) {
          combiners[task.thread].add(batch,
                                     needs_order_ ? order.next(task, batch.rows()) : nullptr);
        },
        [&](const Task& task) {
          if (const Batch partials = combiners[task.thread].take_partials(); partials.rows() != 0) {
            Faults faults;
            const Batch results = finish_partials(
                grouping_, sorted(partials, leading_keys(grouping_.keys.size())), faults);
            push(consumer, task, results, faults);
          }
        });
    execute(job_, plan_.input(), step);
  }

  // As one table for the rank, which takes the place of the one that was saved before.
  static void save_groups(std::vector<RunMaker>& makers, Ledger& ledger) {
    for (RunMaker& other : std::span(makers).subspan(1)) {
      makers[0].merge(other.take_partials());
    }
    const Batch partials = makers[0].take_partials();
    makers[0].put_back(partials);
    Bytes bytes;
    put_batch(bytes, partials);
    ledger.drop_pieces();
    ledger.put(bytes, 0);
  }

  void combine(Runs& runs) {
    Team& team = job_.team();
    // A table that becomes a run is held three times over.
    Workspace& workspace = job_.workspace();
    const std::size_t table_bytes =
        job_.checkpoint != nullptr
            ? 0
            : std::min(workspace.spare / 12 / team.threads(), 8 * workspace.run_bytes);
    const Loan loan(workspace, 3 * table_bytes * team.threads());
    const RunMaker::Limits limits{workspace.run_bytes, table_bytes,
                                  plan_.input().rows() / job_.cluster().size() / team.threads()};
    std::vector<RunMaker> makers;
    makers.reserve(team.threads());
    while (makers.size() < team.threads()) {
      makers.emplace_back(grouping_, runs, limits);
    }
    if (grouping_.keys.empty()) {
      makers[0].add_empty_group();
    }
    RowNumbers order(team.threads());
    Collector collector(
        [&](const Task& task, const Batch& batch) {
          makers[task.thread].add(batch, needs_order_ ? order.next(task, batch.rows()) : nullptr);
        },
        [&] {
          std::uint64_t bytes = 0;
          for (const RunMaker& maker : makers) {
            bytes += maker.bytes();
          }
          return kept_for_merge(job_, runs, bytes);
        });
    Ledger ledger(job_.checkpoint, "groups");
    ledger.restore([&](const SavedBlocks& saved, std::size_t thread) {
      makers[thread].merge(WireReader(saved.bytes).get_batch());
    });
    ledger.on_save([&] { save_groups(makers, ledger); });
    execute(job_, plan_.input(), collector);
    team.for_each(makers.size(), [&](std::size_t i, std::size_t) { makers[i].flush(); });
  }

  Job& job_;
  const Plan& plan_;
  const Grouping& grouping_;
  bool needs_order_;
  bool is_local_;
};

}  // namespace

void run_step(Job& job, const Plan& plan, const Aggregation& step, Consumer& consumer) {
  GroupBy(job, plan, step).run(consumer);
}

}  // namespace quern::detail
