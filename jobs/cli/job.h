#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cli/command.h"
#include "quern/dataset.h"
#include "quern/write.h"

namespace quern::cli {

/// What all commands that run a plan share: where the result goes, the settings, and the report.
class Job {
 public:
  /// When a plan has its first rows ready.
  enum class Rows : std::uint8_t { WhileReading, AfterReading };

  /// Their setters write to this job.
  OptionGroup output_options();
  OptionGroup running_options();

  /// Checks the options, and only then calls `plan` and writes what it returns. Collective.
  void run(Context& context, Rows rows, const std::function<Dataset()>& plan) const;

  /// Prints a line on standard error, on rank 0 and unless the job is quiet.
  void note(const Context& context, const std::string& line) const;

 private:
  Settings settings_;
  std::string output_ = "-";
  WriteOptions write_options_;
  bool stats_ = false;
  bool quiet_ = false;
};

}  // namespace quern::cli
