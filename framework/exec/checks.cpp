// Steps that pass their rows on unchanged, and may stop the job for what they see in them.

#include <algorithm>
#include <mutex>

#include "checkpoint/checkpoint.h"
#include "exec/execute.h"
#include "exec/rounds.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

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
std::size_t rows_that_hold(const Expr& condition, const Batch& batch, Faults& faults) {
  const ColumnPtr holds = evaluate(condition, batch, faults);
  const auto outcomes = holds->ints();
  std::size_t good = 0;
  while (good < outcomes.size() && (outcomes[good] != 0 || holds->is_null(good))) {
    ++good;
  }
  std::erase_if(faults, [good](const Fault& fault) { return fault.row >= good; });
  return good;
}

// Collective.
Batch all_groups(Cluster& cluster, const Grouping& grouping, std::vector<Combiner>& combiners) {
  Bytes own;
  for (Combiner& combiner : combiners) {
    put_batch(own, combiner.take_partials());
  }
  for (const Bytes& theirs : cluster.all_gather(own)) {
    for (WireReader in(theirs); !in.done();) {
      combiners[0].merge(in.get_batch());
    }
  }
  Faults faults;
  Batch groups = finish_partials(
      grouping, sorted(combiners[0].take_partials(), leading_keys(grouping.keys.size())), faults);
  return faults.empty() ? groups : throw Error(earliest(faults).cause);
}

}  // namespace

void run_step(Job& job, const Plan& plan, const Expect& step, Consumer& consumer) {
  const auto first = std::make_shared<Offender>();
  const std::string cause = "a row fails the condition " + printable(step.condition->text);
  job.reviews.push_back({.after_failure = [&cluster = job.cluster(), first, cause,
                                           explain = step.explain](const Error& error) {
    // A row past a limit may have failed it, and the job for another cause.
    if (error.marked() == cause) {
      const bool is_ours = cluster.min(first->split) == first->split;
      const Bytes row = std::ranges::max(cluster.all_gather(is_ours ? first->row : ""));
      throw explain(WireReader(row).get_batch());
    }
  }});
  Step expect(consumer, [&](const Task& task, const Batch& batch) {
    Faults faults;
    const std::size_t good = rows_that_hold(*step.condition, batch, faults);
    push(consumer, task, keep_columns(slice(batch, 0, good), plan.needs().columns), faults);
    if (good < batch.rows()) {
      first->offer(task.split, evaluate(step.shown, slice(batch, good, 1), faults));
      throw Error(cause);
    }
  });
  execute(job, plan.input(), expect);
}

void run_step(Job& job, const Plan& plan, const Watch& step, Consumer& consumer) {
  if (job.checkpoint != nullptr && comes_from_scan(plan) &&
      job.checkpoint->state().bookmark.split_size != 0) {
    job.reviews.push_back({[step] { step.check(step.regroup()); }});
    execute(job, plan.input(), consumer);
    return;
  }
  std::vector<Combiner> combiners;
  combiners.reserve(job.team().threads());
  while (combiners.size() < job.team().threads()) {
    combiners.emplace_back(step.grouping);
  }
  RowNumbers order(combiners.size());
  const bool needs_order = std::ranges::any_of(step.grouping.aggregates, &Aggregate::needs_order);
  Step watch(consumer, [&](const Task& task, const Batch& batch) {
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
      consumer.consume(task, keep_columns(batch, plan.needs().columns));
    } catch (const RowError& error) {
      add(error.fault.row);
      throw;
    }
    add(batch.rows());
  });
  execute(job, plan.input(), watch);
  job.reviews.push_back({[check = step.check, groups = all_groups(job.cluster(), step.grouping,
                                                                  combiners)] { check(groups); }});
}

}  // namespace quern::detail
