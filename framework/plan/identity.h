#pragma once

#include "plan/plan.h"

namespace quern::detail {

/// Equal for plans that compute the same from the same rows, unless they hold code of the user's.
Digest digest_of(const Plan& plan);
/// The same for its last step alone.
Digest digest_of_step(const Plan& plan);

/// Whether a function, an aggregate or a Source in it is the user's.
bool holds_user_code(const Plan& plan);

}  // namespace quern::detail
