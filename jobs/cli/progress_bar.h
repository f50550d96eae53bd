#pragma once

#include <string>

#include "quern/context.h"

namespace quern::cli {

/// One line on standard error that is drawn over as a job goes on.
class ProgressBar {
 public:
  /// Whether standard error is a terminal that can erase a line.
  static bool has_terminal();

  void show(const Progress& progress);
  /// Leaves the cursor at the start of an empty line, if anything was shown.
  void clear();

 private:
  void draw(const std::string& line);

  std::string shown_;
};

}  // namespace quern::cli
