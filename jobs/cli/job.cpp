#include "cli/job.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <set>

#include "catalog/report.h"
#include "catalog/run_options.h"
#include "cli/config.h"
#include "cli/examples.h"
#include "cli/progress_bar.h"
#include "cli/progress_log.h"
#include "quern/error.h"

namespace quern::cli {
namespace {

// A pipe counts, because whatever reads it probably prints.
bool may_reach_screen(const std::string& output) {
  struct stat status {};
  const int failed = output == "-" ? fstat(STDOUT_FILENO, &status) : stat(output.c_str(), &status);
  return failed == 0 && !S_ISREG(status.st_mode);
}

// The later file would take the place of the earlier.
void refuse_shared_paths(const std::map<std::string, std::string>& paths_by_option) {
  namespace fs = std::filesystem;
  std::map<fs::path, std::string> options_by_path;
  for (const auto& [option, path] : paths_by_option) {
    std::error_code failure;
    const fs::path real = fs::weakly_canonical(fs::absolute(path, failure), failure);
    if (failure || path == "-" || fs::is_other(real, failure)) {
      continue;
    }
    const auto [other, is_new] = options_by_path.emplace(real, option);
    if (!is_new && !(option.ends_with("rejects") && other->second.ends_with("rejects"))) {
      throw Error::usage(
          fmt::format("{} and {} both name {}", other->second, option, printable(path)));
    }
  }
}

}  // namespace

OptionGroup Job::output_options(Output output) {
  OptionGroup group{"Output", {}};
  if (output == Output::Written) {
    group = catalog::output_options(write_options_);
    group.options.insert(
        group.options.begin(),
        {"output", "PATH",
         "Write to this .parquet or .h5 file; or .csv, .tsv, .jsonl or .bin, which may also end in "
         ".gz or .zst; or a database, such as sqlite:FILE?table=T. Default: standard output",
         store(output_)});
  } else if (output == Output::Lines) {
    write_options_.format = "lines";
    group.options = {{"output", "PATH",
                      "Write to this file, which may end in .gz or .zst. Default: standard output",
                      store(output_)}};
  }
  if (output != Output::None) {
    group.options.push_back(
        {"explain", "", "Print the plan's steps, and run none of them", turn_on(explain_)});
    group.options.push_back(
        {"stats", "", "Report each phase's time, bytes and memory", turn_on(stats_)});
  }
  group.options.push_back({"quiet", "", "Print no progress, roles or summary", turn_on(quiet_)});
  return group;
}

OptionGroup Job::oversight_options() {
  const auto confining = [this](const Setter& set) {
    return [this, set](const std::string& text) {
      set(text);
      confine(confinement_);
    };
  };
  return {
      "Running for others",
      {{"within", "DIR", "Open only what lies in such a folder, and no database",
        confining(append(confinement_.within)), true},
       {"except", "DIR", "Nor what lies in this one", confining(append(confinement_.except)), true},
       {"read_only", "", "With --within, write only to standard output",
        confining(turn_on(confinement_.is_read_only))},
       {"today", "DATE", "The day that today() gives. Default: the day in UTC",
        store(settings_.today)},
       {"report", "DIR", "Write each rank's progress and the outcome to this new folder, as JSON",
        store(report_)}}};
}

void Job::add_options_to(Command& command, Output output) {
  std::set<std::string> deciding;
  for (const Option& option : all_options(command)) {
    deciding.insert(option.name);
  }
  command.on_option = [this, deciding](const Option& option, const std::string& value) {
    if (deciding.contains(option.name)) {
      checkpoint_.job += catalog::identity_of(option, value);
    }
    if (option.name == "byte_order") {
      write_options_.byte_order = value;  // The output's own option comes later.
    }
    if (option.name == "output" || option.name == "plot" || option.name.ends_with("rejects")) {
      written_[flag_of(option)] = value;
    }
  };
  command.groups.insert(command.groups.end(),
                        {output_options(output), catalog::running_options(settings_)});
  if (output == Output::Lines) {
    command.groups.back().title = "Running (--split-size sets the stretch that a mapper reads)";
  }
  if (output != Output::None) {
    command.groups.push_back(catalog::checkpoint_options(checkpoint_));
    command.groups.back().title += " (it saves on SIGUSR1 and SIGTERM too)";
  }
  if (output == Output::Written || output == Output::Stored) {
    command.groups.push_back(oversight_options());
  }
  command.groups.push_back(config_options());
}

std::function<void()> Job::carry_out(const catalog::Planned& plan, Summary& summary) const {
  if (plan.store) {
    summary = plan.store(plan.result);
  } else if (plan.afterwards) {
    const Materialized kept = materialize(plan.result);
    write(kept.rows, output_, write_options_);
    summary = kept.summary;
    return [use = plan.afterwards, result = kept.rows] { use(result); };
  } else {
    summary = write(plan.result, output_, write_options_);
  }
  return {};
}

void Job::run(Context& context,
              const std::function<std::optional<catalog::Planned>()>& make_plan) const {
  const auto report = std::make_shared<RunReport>(context, report_);
  try {
    run_reported(context, make_plan, report);
  } catch (const Error& error) {
    report->failure(error);
    throw;
  }
}

void Job::run_reported(Context& context,
                       const std::function<std::optional<catalog::Planned>()>& make_plan,
                       const std::shared_ptr<RunReport>& report) const {
  const auto start = std::chrono::steady_clock::now();
  check_output(output_, write_options_);
  refuse_shared_paths(written_);
  catalog::check(checkpoint_);
  context.expect_same(checkpoint_.job, "options or files of settings");

  const auto bar = std::make_shared<ProgressBar>();
  const auto flows = std::make_shared<bool>(false);  // Planning gives no rows.
  Settings settings = settings_;
  if (!quiet_ && !context.launched() && ProgressBar::has_terminal()) {
    settings.on_progress = [bar, flows, shares_screen = may_reach_screen(output_)](Progress now) {
      if (shares_screen && (*flows || now.phase != "read")) {
        bar->clear();  // Rows may come at any moment of this phase.
      } else {
        bar->show(now);
      }
    };
  } else if (!quiet_) {
    settings.on_progress = ProgressLog();
  }
  if (!report_.empty()) {
    settings.on_status = [report](const RankStatus& status) { report->rank(status); };
  }
  context.configure(settings);
  if (!context.warning().empty()) {
    note(context, "warning: " + context.warning());
  }

  Summary summary;
  std::string output = output_;
  std::string if_empty;
  std::function<void()> afterwards;
  try {
    const std::optional<catalog::Planned> made = make_plan();
    bar->clear();
    if (!made) {
      return;
    }
    const catalog::Planned& plan = *made;
    report->columns(plan.result.schema());
    if (explain_) {
      show(context, plan.result.explain());
      return;
    }
    *flows = !plan.store && plan.result.flows();
    if_empty = plan.if_empty;
    output = plan.store ? plan.target : output;
    const auto work = [&] { afterwards = carry_out(plan, summary); };
    CheckpointOptions checkpoint = checkpoint_;
    checkpoint.on_resume = [&](double fraction) {
      bar->clear();
      note(context,
           fmt::format("resuming, with {}% of the input read", std::floor(100 * fraction)));
    };
    if (checkpoint.folder.empty()) {
      work();
    } else if (!with_checkpoint(context, checkpoint, work)) {
      bar->clear();
      note(context,
           "an earlier run has finished this import; to run it again, remove " + checkpoint.folder);
      return;
    }
    report->columns(plan.result.schema());
  } catch (...) {
    bar->clear();
    throw;
  }
  bar->clear();

  summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  report->success(summary);
  note(context, printable(catalog::summary_line(summary, output)));
  for (const auto& [counter, amount] : summary.counters) {
    note(context, fmt::format("{} = {}", printable(counter), amount));
  }
  if (summary.rows_written == 0 && !if_empty.empty()) {
    note(context, if_empty);
  }
  if (stats_ && context.rank() == 0) {
    std::fputs(catalog::stats_table(summary, context).c_str(), stderr);
  }
  if (afterwards) {
    context.configure(settings_);  // with no progress bar
    afterwards();
  }
}

void Job::note(const Context& context, const std::string& line) const {
  if (!quiet_ && context.rank() == 0) {
    std::fputs((printable(spelled(line, flag_spelling)) + "\n").c_str(), stderr);
  }
}

Command job_command(catalog::Entry entry, Job::Output output) {
  const auto job = std::make_shared<Job>();
  const char* const about_inputs =
      output == Job::Output::Lines
          ? "An INPUT is a file, a folder, a quoted glob, or - for standard input. "
          : input_help;
  Command command{.name = entry.name,
                  .summary = entry.summary,
                  .details = (entry.input != nullptr ? about_inputs : "") + entry.details,
                  .examples = examples_of(entry.name),
                  .add_input = entry.input != nullptr ? append(entry.input->paths) : nullptr,
                  .groups = std::move(entry.groups)};
  job->add_options_to(command, output);
  command.run = [job, plan = std::move(entry.plan)](Context& context) {
    job->run(context, [&] {
      return plan(context, [&](const std::string& line) { job->note(context, line); });
    });
  };
  return command;
}

}  // namespace quern::cli
