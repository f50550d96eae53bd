#pragma once

// The JSON files in which a job tells another program how it is doing. docs/command-line.md has
// them.

#include <chrono>
#include <string>

#include "quern/context.h"
#include "quern/schema.h"
#include "quern/summary.h"

namespace quern::cli {

/// Each file appears whole. A failure to write one does not fail the job.
class RunReport {
 public:
  /// With no folder it writes nothing. Collective.
  RunReport(const Context& context, std::string folder);

  void rank(const RankStatus& status);
  void columns(const Schema& schema) const;
  void success(const Summary& summary) const;
  void failure(const Error& error) const;

 private:
  const Context& context_;
  std::string folder_;
  std::string phase_;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace quern::cli
