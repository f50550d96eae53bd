#pragma once

#include <chrono>

#include "quern/context.h"

namespace quern::cli {

/// Progress for a batch log: a plain line on standard error, ever more rarely.
class ProgressLog {
 public:
  void operator()(const Progress& progress);

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::seconds next_ = std::chrono::seconds(10);
};

}  // namespace quern::cli
