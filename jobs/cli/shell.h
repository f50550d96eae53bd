#pragma once

#include <atomic>
#include <functional>
#include <string>

namespace quern::cli {

/// Set by Ctrl-C while the shell runs a statement.
extern std::atomic<bool> is_interrupted;

/// Reads statements from the terminal, with line editing and history, until the user leaves. An
/// Error from `run` is shown, and the shell goes on.
void run_shell(const std::function<void(const std::string& text)>& run);

}  // namespace quern::cli
