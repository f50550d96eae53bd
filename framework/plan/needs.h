#pragma once

// What a step needs of an input, given what is needed of the step.

#include "plan/plan.h"

namespace quern::detail {

std::vector<bool> columns_needed(const Plan& plan, std::size_t input);
bool order_needed(const Plan& plan, std::size_t input);
std::uint64_t rows_needed(const Plan& plan, std::size_t input);

/// Of a Window: the functions whose results are needed, in turn.
std::vector<const SeriesColumn*> functions_needed(const Plan& plan);

/// Of a Read: what it asks of its Source, as far as the plan decides.
ScanRequest request_of(const Plan& plan, Host& host);

}  // namespace quern::detail
