#pragma once

#include "plan/plan.h"

namespace quern::detail {

/// The steps in the order that they run, a line each, for a person to read. Sources tell `host`
/// what they would skip, which may take a look at their files.
std::string print(const Plan& plan, Host& host);

/// The same without that look.
std::string print_steps(const Plan& plan);

/// Likewise, and with what is needed of each step.
std::string print_with_needs(const Plan& plan);

}  // namespace quern::detail
