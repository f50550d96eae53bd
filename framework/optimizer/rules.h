#pragma once

// Each rule is a file of its own, and rewrites a whole plan. None changes the bytes of a result.

#include <array>
#include <set>

#include "plan/plan.h"

namespace quern::detail {

Plan push_filters(const Plan& plan);
Plan fold_constants(const Plan& plan);
Plan drop_sorts(const Plan& plan);
Plan push_limits(const Plan& plan);
Plan top_n(const Plan& plan);
Plan prune_columns(const Plan& plan);
Plan share_subexpressions(const Plan& plan);

struct Rule {
  std::string_view name;
  Plan (*apply)(const Plan& plan);
};

/// In the order in which they are applied.
constexpr auto optimizer_rules = std::to_array<Rule>({
    {"push_filters", push_filters},
    {"fold_constants", fold_constants},
    {"drop_sorts", drop_sorts},
    {"push_limits", push_limits},
    {"top_n", top_n},
    {"prune_columns", prune_columns},
    {"share_subexpressions", share_subexpressions},
});

Plan optimize(Plan plan, const std::set<std::string, std::less<>>& skipped_rules = {});

/// Rewrites each step, after its inputs.
Plan bottom_up(Plan plan, const std::function<Plan(const Plan&)>& rewrite);

/// Has `lower` work out the needs of each input from its step's, starting at the last step.
Plan lowering_needs(
    Plan plan,
    const std::function<void(const Plan& step, std::size_t input, Needs& its_needs)>& lower);

}  // namespace quern::detail
