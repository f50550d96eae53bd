#pragma once

// Joins by conditions, which are of the left's columns and then the right's.

#include <array>
#include <optional>

#include "plan/plan.h"

namespace quern::detail {

/// Equalities between the sides become keys, and a condition of one side filters it if it may.
Plan join_on(Plan left, Plan right, Join step, const std::vector<ExprPtr>& conditions);

/// All that two rows of a Join must pass, its keys included.
std::vector<ExprPtr> conditions_of(const Plan& join);

/// An expression of the right side, for the columns of both.
ExprPtr on_right(const Plan& left, const ExprPtr& value);

/// The conjuncts of `conditions`, with those that all sides of an `or` share taken out of it.
std::vector<ExprPtr> factored(const std::vector<ExprPtr>& conditions);

/// Of an `=` or an `is not distinct from`: two values of one type that are alike just where it
/// holds.
std::optional<std::array<ExprPtr, 2>> equated(const ExprPtr& condition);

}  // namespace quern::detail
