#include "cli/progress_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace quern::cli {

void ProgressLog::operator()(const Progress& progress) {
  using std::chrono::seconds;
  const auto passed = std::chrono::floor<seconds>(std::chrono::steady_clock::now() - start_);
  if (passed >= next_) {
    next_ = passed + std::min(passed, seconds(300));
    const std::string line = fmt::format("{}: {}% after {} s\n", progress.phase,
                                         std::floor(100 * progress.fraction), passed.count());
    std::fputs(line.c_str(), stderr);
  }
}

}  // namespace quern::cli
