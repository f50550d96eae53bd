#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "cli/command.h"
#include "cli/flag_spelling.h"
#include "cli/run_report.h"
#include "quern/checkpoint.h"
#include "quern/confinement.h"
#include "quern/dataset.h"
#include "quern/write.h"

namespace quern::cli {

/// What all commands that run a plan share: where the result goes, the settings, and the report.
class Job {
 public:
  /// Where a command's rows go: to -o, there as plain lines, to a target of its own, or nowhere.
  enum class Output : std::uint8_t { Written, Lines, Stored, None };

  /// Their setters write to this job.
  void add_options_to(Command& command, Output output = Output::Written);

  const std::string& output() const { return output_; }

  /// For a command that runs no plan of its own. Collective.
  void configure(Context& context) const { context.configure(settings_); }

  /// Checks the options, and only then calls `make_plan`. Writes its result, or explains it.
  /// Collective.
  void run(Context& context,
           const std::function<std::optional<catalog::Planned>()>& make_plan) const;

  /// Has later runs throw once `*is_asked` is set.
  void stop_when(const std::atomic<bool>* is_asked) { settings_.stop = is_asked; }

  bool explains() const { return explain_; }

  /// Prints a marked line on standard error, on rank 0 and unless the job is quiet.
  void note(const Context& context, const std::string& line) const;

 private:
  OptionGroup output_options(Output output);
  OptionGroup oversight_options();
  void run_reported(Context& context,
                    const std::function<std::optional<catalog::Planned>()>& make_plan,
                    const std::shared_ptr<RunReport>& report) const;
  /// Returns what is to happen after the summary.
  std::function<void()> carry_out(const catalog::Planned& plan, Summary& summary) const;

  Settings settings_{.speller = flag_spelling};
  CheckpointOptions checkpoint_;
  std::string output_ = "-";
  /// The files that the job writes, by their options.
  std::map<std::string, std::string> written_;
  WriteOptions write_options_;
  Confinement confinement_;
  std::string report_;
  bool explain_ = false;
  bool stats_ = false;
  bool quiet_ = false;
};

/// The command for an entry of the catalog.
Command job_command(catalog::Entry entry, Job::Output output = Job::Output::Written);

}  // namespace quern::cli
