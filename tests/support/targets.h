#pragma once

#include <functional>

namespace quern::test {

/// Runs `check` with the kernels of each instruction set that this CPU has. Failures name the set.
void on_every_target(const std::function<void()>& check);

}  // namespace quern::test
