// Steps that pass their rows on unchanged, and may stop the job for what they see in them.

#include <algorithm>
#include <mutex>

#include "exec/execute.h"
#include "exec/rounds.h"
#include "plan/identity.h"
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

// Those of all ranks, which then only rank 0 goes on with. Collective.
Bytes gather_partials(Cluster& cluster, std::vector<Combiner>& combiners) {
  Combiner& first = combiners[0];
  for (Combiner& other : std::span(combiners).subspan(1)) {
    first.merge(other.take_partials());
  }
  const auto take = [&first] {
    Bytes bytes;
    put_batch(bytes, first.take_partials());
    return bytes;
  };
  Bytes all = cluster.combine(take(), [&](Bytes& own, std::string_view later) {
    first.merge(WireReader(own).get_batch());
    first.merge(WireReader(later).get_batch());
    own = take();
  });
  if (cluster.rank() == 0) {
    first.merge(WireReader(all).get_batch());
  }
  return all;
}

void review_groups(Job& job, const Watch& step, std::string_view partials) {
  Faults faults;
  const Batch groups = finish_partials(
      step.grouping,
      sorted(WireReader(partials).get_batch(), leading_keys(step.grouping.keys.size())), faults);
  if (!faults.empty()) {
    throw Error(earliest(faults).cause);
  }
  job.reviews.push_back({[check = step.check, groups] { check(groups); }});
}

// Its mark has the digest and the partial results of each Watch that has seen all its rows.
constexpr std::string_view watched = "watched";

}  // namespace

void run_step(Job& job, const Plan& plan, const Expect& step, Consumer& consumer) {
  const auto first = std::make_shared<Offender>();
  const std::string cause = "a row fails the condition " + printable(step.condition->text);
  job.reviews.push_back({.after_failure = [&cluster = job.cluster(), first, cause,
                                           explain = step.explain](const Error& error) {
    // A row past a limit may have failed it, and the job for another cause.
    if (error.marked() == cause) {
      const bool is_ours = cluster.min(first->split) == first->split;
      const Bytes row = cluster.greatest(is_ours ? first->row : "");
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
  Ledger ledger(job.checkpoint, "a watch");
  if (!ledger.mark().empty() && job.cluster().rank() == 0) {
    combiners[0].merge(WireReader(ledger.mark()).get_batch());
  }
  ledger.once([&] {
    ledger.on_save([&] { ledger.set_mark(gather_partials(job.cluster(), combiners)); });
    execute(job, plan.input(), watch);
    ledger.on_save({});
    const Bytes partials = gather_partials(job.cluster(), combiners);
    review_groups(job, step, partials);
    Ledger finished(job.checkpoint, watched, watched);
    Bytes mark(finished.mark());
    put(mark, digest_of(plan));
    put_text(mark, partials);
    finished.set_mark(std::move(mark));
  });
}

void restore_reviews(Job& job, const Plan& plan) {
  const Ledger finished(job.checkpoint, watched, watched);
  for (WireReader in(finished.mark()); !in.done();) {
    const auto digest = in.get<Digest>();
    const std::string_view partials = in.get_text();
    const auto reviews = [&](const Plan& part) {
      const bool is_it = part.as<Watch>() != nullptr && digest_of(part) == digest;
      if (is_it) {
        review_groups(job, *part.as<Watch>(), partials);
      }
      return is_it;
    };
    if (!any_step(plan, reviews)) {
      throw Error("the checkpoint does not fit the job", "remove its folder to start afresh");
    }
  }
}

}  // namespace quern::detail
