#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "cli/command.h"
#include "cli/flag_spelling.h"
#include "quern/checkpoint.h"
#include "quern/dataset.h"
#include "quern/write.h"

namespace quern::cli {

/// What all commands that run a plan share: where the result goes, the settings, and the report.
class Job {
 public:
  /// When a plan has its first rows ready.
  enum class Rows : std::uint8_t { WhileReading, AfterReading };

  struct Plan {
    Dataset result;
    Rows rows;
    /// If set, it gets the result, which is kept for it, once that is written. Collective.
    std::function<void(const Dataset& result)> afterwards = {};
    /// If set, `store` runs the plan into `target`, in place of the output. Collective.
    std::string target = {};
    std::function<Summary(const Dataset& result)> store = {};
    /// A likely cause, which is noted if the result has no rows.
    std::string if_empty = {};
  };

  /// Where a command's rows go: to -o, there as plain lines, to a target of its own, or nowhere.
  enum class Output : std::uint8_t { Written, Lines, Stored, None };

  /// Their setters write to this job.
  void add_options_to(Command& command, Output output = Output::Written);

  const std::string& output() const { return output_; }

  /// For a command that runs no plan of its own. Collective.
  void configure(Context& context) const { context.configure(settings_); }

  /// Checks the options, and only then calls `make_plan`. Writes its result, or explains it.
  /// Collective.
  void run(Context& context, const std::function<std::optional<Plan>()>& make_plan) const;

  /// Has later runs throw once `*is_asked` is set.
  void stop_when(const std::atomic<bool>* is_asked) { is_stop_asked_ = is_asked; }

  bool explains() const { return explain_; }

  /// Prints a line on standard error, on rank 0 and unless the job is quiet.
  void note(const Context& context, const std::string& line) const;

 private:
  OptionGroup output_options();
  std::vector<Option> report_options();
  OptionGroup running_options();
  OptionGroup checkpoint_options();
  void describe(const Option& option, const std::string& value);
  /// Returns what is to happen after the summary.
  std::function<void()> carry_out(const Plan& plan, Summary& summary) const;

  Settings settings_{.speller = flag_spelling};
  CheckpointOptions checkpoint_;
  std::string output_ = "-";
  /// The files that the job writes, by their options.
  std::map<std::string, std::string> written_;
  WriteOptions write_options_;
  bool has_own_byte_order_ = false;
  bool explain_ = false;
  bool stats_ = false;
  bool quiet_ = false;
  const std::atomic<bool>* is_stop_asked_ = nullptr;
};

}  // namespace quern::cli
