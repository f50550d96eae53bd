#pragma once

// Each rule is a file of its own, and rewrites a whole plan. None changes the bytes of a result.

#include <array>
#include <set>

#include "plan/plan.h"

namespace quern::detail {

Plan push_filters(const Plan& plan);
Plan fold_constants(const Plan& plan);
Plan group_distinct_values(const Plan& plan);
Plan drop_sorts(const Plan& plan);
Plan push_limits(const Plan& plan);
Plan top_n(const Plan& plan);
Plan prune_columns(const Plan& plan);
Plan share_subplans(const Plan& plan);
Plan share_subexpressions(const Plan& plan);

struct Rule {
  std::string_view name;
  Plan (*apply)(const Plan& plan);
};

/// In the order in which they are applied.
constexpr auto optimizer_rules = std::to_array<Rule>({
    {"push_filters", push_filters},
    {"fold_constants", fold_constants},
    {"group_distinct_values", group_distinct_values},
    {"drop_sorts", drop_sorts},
    {"push_limits", push_limits},
    {"top_n", top_n},
    {"prune_columns", prune_columns},
    {"share_subplans", share_subplans},
    {"share_subexpressions", share_subexpressions},
});

Plan optimize(Plan plan, const std::set<std::string, std::less<>>& skipped_rules = {});

/// Orders the free joins and chooses their sides, and leaves none free. It is what settles the
/// order of their rows, so it runs once, when a plan of SQL is made.
Plan order_joins(const Plan& plan);

/// The plan with only the rows that pass, if a step before its last can see to that. Its needs are
/// those of `plan`.
std::optional<Plan> filtered_early(const Plan& plan, const ExprPtr& condition);

/// Rewrites each step, after its inputs.
Plan bottom_up(const Plan& plan, const std::function<Plan(const Plan&)>& rewrite);

/// Has `lower` work out the needs of each input from its step's, starting at the last step.
Plan lowering_needs(
    const Plan& plan,
    const std::function<void(const Plan& step, std::size_t input, Needs& its_needs)>& lower);

}  // namespace quern::detail
