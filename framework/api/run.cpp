#include "api/run.h"

#include <algorithm>

#include "api/enclosure.h"
#include "api/resuming.h"
#include "exec/placement.h"
#include "optimizer/rules.h"
#include "plan/build.h"
#include "plan/identity.h"

namespace quern::detail {
namespace {

// On rank 0, which alone keeps them.
std::vector<RejectLog*> reject_logs(const Recipe& recipe, const Job& job) {
  std::vector<RejectLog*> logs;
  for (const auto& source : recipe.sources()) {
    if (RejectLog* log = source->rejects(); log != nullptr && job.cluster().rank() == 0 &&
                                            job.side_log == nullptr &&
                                            std::ranges::count(logs, log) == 0) {
      logs.push_back(log);
    }
  }
  return logs;
}

template <class Member, class... Arguments>
void hold_reviews(Job& job, Member member, const Arguments&... arguments) {
  SilentLog log;
  const Enclosure aside(job.engine(), nullptr, &log);
  for (const Review& review : std::exchange(job.reviews, {})) {
    if (review.*member) {
      (review.*member)(arguments...);
    }
  }
}

Plan for_intake(Plan plan, const Intake& intake) {
  if (intake.sorted_by) {
    plan = passing(
        plan,
        Sort{.keys = *intake.sorted_by, .is_for_sink = true, .round_bytes = intake.round_bytes});
  }
  return plan.with(Needs{intake.columns.empty() ? plan.needs().columns : intake.columns, no_limit,
                         intake.needs_order});
}

// Returns false if the job must start over.
bool attempt(Job& job, const Recipe& recipe, BatchSink& sink) {
  const Plan& plan = recipe.plan();
  job.cluster().expect_agreement(Digester().add(digest_of(plan)).add(sink.kind()).digest().low,
                                 "plans");
  job.reviews.clear();
  job.kept.clear();
  job.scanned.clear();
  JobLedgers ledgers(job, recipe, sink);
  const Intake intake = sink.prepare(plan.schema(), ledgers.saving());
  const Plan placed = final_plan(for_intake(plan, intake), job.engine(), job.checkpoint != nullptr);
  try {
    const Cluster::Chore chore(job.cluster(), [&sink] { return sink.fill_wait(); });
    ledgers.run(placed, sink);
  } catch (const StartOver&) {
    job.recorder().start_over();
    return false;
  } catch (const RowError& error) {
    throw Error(error.fault.cause, error.fault.hint);  // of a row that has no place in an input
  }
  sink.flush();
  return true;
}

Summary run_to_end(Job& job, const Recipe& recipe, BatchSink& sink) {
  const std::vector<RejectLog*> logs = reject_logs(recipe, job);
  do {
    std::ranges::for_each(logs, &RejectLog::start);
  } while (!attempt(job, recipe, sink));
  Summary summary = job.recorder().finish_job();
  hold_reviews(job, &Review::after_success);
  job.team().heed_stop();
  if (job.cluster().rank() == 0) {
    std::ranges::for_each(logs, &RejectLog::commit);
    const auto commit = [&sink] { sink.commit(); };
    job.checkpoint == nullptr || sink.may_commit_twice() ? commit()
                                                         : job.checkpoint->commit_once(commit);
  }
  return summary;
}

}  // namespace

// A job that saves may resume on another layout, and so is not placed for this one.
Plan final_plan(const Plan& plan, Engine& engine, bool saves) {
  const Plan optimized = optimize(plan, engine.skipped_rules);
  return saves ? optimized : place(optimized, engine);
}

Summary run_job(const Dataset& rows, BatchSink& sink, Purpose purpose) {
  const Recipe& recipe = *rows.recipe();
  Engine& engine = recipe.engine();
  Resuming* resuming = Enclosure::resuming(engine);
  Job job(engine, resuming != nullptr ? &resuming->checkpoint() : nullptr);
  job.side_log = Enclosure::side_log(engine);
  job.is_peek = purpose == Purpose::Peek;
  Summary summary;
  bool have_all_begun = false;  // A rank that has failed before the job takes no part in it.
  try {
    engine.together([&] {
      engine.cluster().barrier();
      have_all_begun = true;
      if (resuming != nullptr && purpose == Purpose::Result) {
        job.checkpoint = resuming->start_job(recipe);
      }
      summary = run_to_end(job, recipe, sink);
    });
  } catch (const Error& error) {
    sink.abort();
    if (have_all_begun) {
      engine.together([&] { hold_reviews(job, &Review::after_failure, error); });
    }
    throw;
  }
  return summary;
}

}  // namespace quern::detail
