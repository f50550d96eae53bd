#pragma once

// Each step runs its inputs with a Consumer of its own, and pushes its rows into the next one. So
// the steps between two shuffles are one stage, which takes a batch from end to end on one thread.

#include "exec/job.h"
#include "plan/plan.h"

namespace quern::detail {

/// Pushes all rows of a plan that has been placed. Collective.
void execute(Job& job, const Plan& plan, Consumer& consumer);

/// The same for each kind of step.
void run_step(Job& job, const Plan& plan, const Read& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Filter& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Project& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Aggregation& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Window& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Join& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const AsofJoin& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Union& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Sort& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Limit& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const MapRows& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Reduce& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Expect& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Watch& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Keep& step, Consumer& consumer);
void run_step(Job& job, const Plan& plan, const Pipe& step, Consumer& consumer);

/// For a job that resumes: what the steps that earlier runs have finished left for its end.
void restore_reviews(Job& job, const Plan& plan);
void restore_rejects(Job& job);

/// The rows of a Read that may lie within `range`, on the calling thread alone.
void scan_range(Job& job, const Schema& schema, const Read& read, const Bounds& range,
                const std::vector<bool>& columns, Consumer& consumer);

}  // namespace quern::detail
