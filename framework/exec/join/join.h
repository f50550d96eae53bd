#pragma once

// The three ways to run a join. All give the rows in the left's order, each with its matches in the
// right's order, and then the right's unmatched rows.

#include <vector>

#include "columns/order.h"
#include "exec/execute.h"
#include "exec/join/held_side.h"
#include "exec/join/join_rows.h"

namespace quern::detail {

/// One run of a join.
struct JoinRun {
  Job& job;
  const Plan& plan;
  Plan left_input;
  JoinRule rule;
  Consumer& consumer;

  const Needs& needs() const { return plan.needs(); }
  /// If not, joined rows may come in any order, and in rounds of any size.
  bool needs_order() const { return needs().order || consumer.holds_rounds(); }
  std::size_t width() const { return plan.schema().size(); }

  /// Makes the output give its rows' numbers, and returns the keys that restore the join's order.
  SortKeys number_rows() {
    rule.gives_numbers = true;
    return rule.step.gives_pairs() ? SortKeys{{width()}, {width() + 1}} : SortKeys{{width()}};
  }
};

/// Gives every rank the whole right side, and streams the left past it. Collective.
void broadcast_join(JoinRun& run, HeldSide& right);

/// Looks up the right rows for each split of the left. Unmatched ones are left out. Collective.
void look_up_join(JoinRun& run, const PickedFrom& right);

/// Deals both sides out by key. Collective.
void shuffle_join(JoinRun& run, HeldSide& held);

}  // namespace quern::detail
