#pragma once

#include "exec/engine.h"
#include "plan/plan.h"

namespace quern::detail {

/// Decides which steps need no shuffle, since their input is stored in a suitable order. Unlike the
/// optimizer it goes by memory and threads.
Plan place(const Plan& plan, Engine& engine);

}  // namespace quern::detail
