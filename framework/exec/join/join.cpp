#include "exec/join/join.h"

#include "exec/join/key_filter.h"
#include "exec/keep.h"

namespace quern::detail {
namespace {

// Reads the left side, and has the run take it from where it is kept.
KnownSide keep_left(JoinRun& run, const Keep& keep) {
  const Plan& left = run.plan.input();
  run.left_input = Plan(keep, {left}, left.schema()).with(left.needs());
  const KeptRows& kept = keep_rows(run.job, run.left_input);
  KnownSide side{left, run.rule.left.keys, kept.store, {}, 0};
  for (const auto& [split, content] : kept.own) {
    for (const Block& block : content.second) {
      side.blocks.push_back(&block);
    }
  }
  for (const KeptRows::Entry& entry : kept.all) {
    side.rows += entry.rows;
  }
  return side;
}

void filter_left(JoinRun& run, HeldSide& right) {
  KnownSide known{run.plan.inputs()[1], run.rule.right.keys, right.store(), {}, right.rows()};
  for (const HeldSide::Part& part : right.parts()) {
    known.blocks.push_back(&part.block);
  }
  run.left_input =
      filtered_by_keys(run.job, run.rule.step, known, run.left_input, run.rule.left.keys);
}

// Whether it takes less time for each rank to make a table of all right rows, on one thread, than
// for all threads to share a shuffle. Restoring the order makes that about 4 times as costly.
bool is_table_quicker(const JoinRun& run, const HeldSide& right) {
  // Beside its bytes, a row costs about as much as so many more.
  constexpr double row_cost = 48;
  const Plan& left = run.plan.input();
  const double left_cost =
      static_cast<double>(left.rows()) *
      (row_cost + static_cast<double>(row_bytes(left.schema(), run.rule.left.needed)));
  const double right_cost =
      static_cast<double>(right.rows()) * row_cost + static_cast<double>(right.bytes());
  const auto others = static_cast<double>(run.job.cluster().size() * run.job.most_threads() - 1);
  return run.job.cluster().size() == 1 ||
         right_cost * others * (run.needs_order() ? 1 : 4) <= left_cost;
}

// A table that takes more than its usual room needs memory that nothing else claims. A job that may
// resume on other ranks cannot count on that.
void join_with(JoinRun& run, HeldSide& right) {
  Job& job = run.job;
  // The table has the keys again, which may be all that a row has, in room that doubles. Rows
  // of other ranks are also held as they came.
  const std::uint64_t copies = job.cluster().size() == 1 ? 2 : 3;
  const std::uint64_t bytes = copies * right.bytes() + right.rows() * JoinTable::bytes_per_row;
  if (decided(job.checkpoint, "a join's way", right.bytes() <= job.workspace().table_bytes)) {
    broadcast_join(run, right);
    return;
  }
  if (job.checkpoint == nullptr && right.rows() < JoinTable::most_rows) {
    const Loan loan(job.workspace(), bytes);
    if (job.cluster().min(loan.is_granted() && is_table_quicker(run, right) ? 1 : 0) != 0) {
      broadcast_join(run, right);
      return;
    }
  }
  shuffle_join(run, right);
}

}  // namespace

void run_step(Job& job, const Plan& plan, const Join& step, Consumer& consumer) {
  JoinRun run{job, plan, plan.input(), JoinRule(plan), consumer};
  Plan right_input = plan.inputs()[1];
  if (const std::optional<PickedFrom> right =
          step.looks_up ? origin_of(right_input) : std::nullopt) {
    look_up_join(run, *right);
    return;
  }
  const Keep keep;
  const bool is_left_first = may_filter_right(plan);
  if (is_left_first) {
    right_input = filtered_by_keys(job, step, keep_left(run, keep), right_input, step.right_keys);
  }
  HeldSide right(job, right_input, run.rule.right.needed);
  if (!is_left_first && !step.keeps_left()) {
    filter_left(run, right);
  }
  join_with(run, right);
  job.kept.erase(keep.token.get());
}

}  // namespace quern::detail
