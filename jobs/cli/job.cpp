#include "cli/job.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "cli/config.h"
#include "cli/progress_bar.h"
#include "cli/progress_log.h"
#include "cli/report.h"
#include "quern/error.h"
#include "quern/launch.h"
#include "quern/options.h"
#include "quern/schema_file.h"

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
          fmt::format("--{} and --{} both name {}", other->second, option, printable(path)));
    }
  }
}

// The job then ends at its next report of progress.
void watch_for_stop(const std::atomic<bool>& is_asked, Settings& settings) {
  settings.on_progress = [&is_asked, show = settings.on_progress](const Progress& now) {
    if (is_asked) {
      throw Error("stopped");
    }
    if (show) {
      show(now);
    }
  };
}

}  // namespace

OptionGroup Job::output_options() {
  return {
      "Output",
      {
          {.name = "output",
           .value_name = "PATH",
           .help = "Write to this .parquet or .h5 file; or .csv, .tsv, .jsonl or .bin, which may "
                   "also end in .gz "
                   "or .zst; or a database, such as sqlite:FILE?table=T. Default: standard output",
           .set = store(output_),
           .letter = 'o'},
          {"output-format", "FORMAT",
           "csv, tsv, jsonl, parquet, lines, pretty, excel (a .csv for Excel), hdf5 or records. "
           "Default: by the file's name; pretty on a terminal; else csv",
           store(write_options_.format)},
          {.name = "partition-by",
           .value_name = "A,B,...",
           .help = "Make the output a folder, with files in folders such as A=1/B=x",
           .set = append_list(write_options_.partition_by),
           .repeats = true},
          {"file-per", "COLUMN",
           "Make the output a folder, with one file such as KO.csv for each value",
           store(write_options_.file_per)},
          {"output-schema", "FILE", "The fields of binary records",
           [this](const std::string& text) { write_options_.schema = read_schema_file(text); }},
          {"output-byte-order", "ORDER", "Of those, little or big. Default: as --byte-order",
           [this](const std::string& text) {
             write_options_.byte_order = text;
             has_own_byte_order_ = true;
           }},
          {"mode", "MODE",
           "For a database: safe fails if the table has rows; or append, replace or upsert. "
           "For --partition-by: safe or replace. Default: safe",
           [this](const std::string& text) { write_options_.mode = parse_mode(text); }},
          {.name = "key",
           .value_name = "A,B,...",
           .help = "For a database: a new table's primary key, and what an upsert goes by",
           .set = append_list(write_options_.key),
           .repeats = true},
      }};
}

std::vector<Option> Job::report_options() {
  return {
      {"explain", "", "Print the plan's steps, and run none of them", turn_on(explain_)},
      {"stats", "", "Report each phase's time, bytes and memory", turn_on(stats_)},
      {"quiet", "", "Print no progress, roles or summary", turn_on(quiet_)},
  };
}

OptionGroup Job::running_options() {
  return {"Running (none of these changes the result)",
          {
              {"threads", "N", "Threads on each rank. Default: OMP_NUM_THREADS, else its CPUs",
               [this](const std::string& text) { settings_.threads = parse_count(text, 1); }},
              {"memory", "SIZE",
               "What a rank may hold before it spills, such as 512M. Default: a share of the "
               "machine's",
               [this](const std::string& text) { settings_.memory = parse_size(text); }},
              {"scratch", "DIR", "Where to spill. Default: TMPDIR, else /tmp",
               store(settings_.scratch)},
              {"split-size", "SIZE", "The bytes of input that a thread takes at a time",
               [this](const std::string& text) { settings_.split_size = parse_size(text); }},
              {"no-mpi", "", "Run on this process alone, whatever started it. Also: QUERN_NO_MPI=1",
               [](const std::string&) { turn_off_mpi(); }},
          }};
}

OptionGroup Job::checkpoint_options() {
  return {"Resuming",
          {
              {"checkpoint", "DIR",
               "Save progress there, also on SIGUSR1 and SIGTERM, and go on from what is saved",
               store(checkpoint_.folder)},
              {"checkpoint-every", "SECONDS",
               "The time between saves. Default: a 25th of the time so far, up to 600",
               [this](const std::string& text) {
                 constexpr std::uint64_t year = 365 * 86'400ULL;
                 checkpoint_.every = std::chrono::seconds(std::min(parse_count(text, 0), year));
               }},
          }};
}

// With what a file of settings holds. Rejects are the one file that is written.
void Job::describe(const Option& option, const std::string& value) {
  checkpoint_.job += fmt::format("--{} {}\n", option.name, option.value_name.empty() ? "" : value);
  if (option.value_name == "FILE" && option.name != "rejects" &&
      std::filesystem::is_regular_file(value)) {
    std::ostringstream content;
    content << std::ifstream(value).rdbuf();
    checkpoint_.job += content.str() + "\n";
  }
}

void Job::add_options_to(Command& command, Output output) {
  OptionGroup shown = output == Output::Written ? output_options() : OptionGroup{"Output", {}};
  if (output == Output::Lines) {
    write_options_.format = "lines";
    shown.options = {
        {.name = "output",
         .value_name = "PATH",
         .help = "Write to this file, which may end in .gz or .zst. Default: standard output",
         .set = store(output_),
         .letter = 'o'}};
  }
  std::ranges::copy_if(
      report_options(), std::back_inserter(shown.options),
      [output](const Option& option) { return output != Output::None || option.name == "quiet"; });
  for (OptionGroup& group : command.groups) {
    if (const auto order = std::ranges::find(group.options, "byte-order", &Option::name);
        order != group.options.end()) {
      order->set = [this, set = order->set](const std::string& text) {
        set(text);
        write_options_.byte_order = has_own_byte_order_ ? write_options_.byte_order : text;
      };
    }
  }
  std::set<std::string> deciding;
  for (const Option& option : all_options(command)) {
    deciding.insert(option.name);
  }
  command.on_option = [this, deciding](const Option& option, const std::string& value) {
    if (deciding.contains(option.name) && !option.name.starts_with("plot")) {
      describe(option, value);
    }
    if (option.name == "output" || option.name == "plot" || option.name.ends_with("rejects")) {
      written_[option.name] = value;
    }
  };
  command.groups.insert(command.groups.end(), {shown, running_options()});
  if (output == Output::Lines) {
    command.groups.back().title = "Running (--split-size sets the stretch that a mapper reads)";
  }
  if (output != Output::None) {
    command.groups.push_back(checkpoint_options());
  }
  command.groups.push_back(config_options());
}

std::function<void()> Job::carry_out(const Plan& plan, Summary& summary) const {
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

void Job::run(Context& context, const std::function<std::optional<Plan>()>& make_plan) const {
  const auto start = std::chrono::steady_clock::now();
  check_output(output_, write_options_);
  refuse_shared_paths(written_);
  if (checkpoint_.every && checkpoint_.folder.empty()) {
    throw Error::usage("--checkpoint-every needs --checkpoint DIR");
  }
  context.expect_same(checkpoint_.job, "options or files of settings");

  const auto bar = std::make_shared<ProgressBar>();
  const auto rows = std::make_shared<Rows>(Rows::AfterReading);  // Planning gives none.
  Settings settings = settings_;
  if (!quiet_ && !context.launched() && ProgressBar::has_terminal()) {
    settings.on_progress = [bar, rows, shares_screen = may_reach_screen(output_)](Progress now) {
      if (shares_screen && (*rows == Rows::WhileReading || now.phase != "read")) {
        bar->clear();  // Rows may come at any moment of this phase.
      } else {
        bar->show(now);
      }
    };
  } else if (!quiet_) {
    settings.on_progress = ProgressLog();
  }
  if (is_stop_asked_ != nullptr) {
    watch_for_stop(*is_stop_asked_, settings);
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
    const std::optional<Plan> made = make_plan();
    bar->clear();
    if (!made) {
      return;
    }
    const Plan& plan = *made;
    if (explain_) {
      show(context, plan.result.explain());
      return;
    }
    *rows = plan.rows;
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
  } catch (...) {
    bar->clear();
    throw;
  }
  bar->clear();

  summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  note(context, summary_line(summary, output));
  for (const auto& [counter, amount] : summary.counters) {
    note(context, fmt::format("{} = {}", counter, amount));
  }
  if (summary.rows_written == 0 && !if_empty.empty()) {
    note(context, if_empty);
  }
  if (stats_ && context.rank() == 0) {
    std::fputs(stats_table(summary, context).c_str(), stderr);
  }
  if (afterwards) {
    context.configure(settings_);  // with no progress bar
    afterwards();
  }
}

void Job::note(const Context& context, const std::string& line) const {
  if (!quiet_ && context.rank() == 0) {
    std::fputs((printable(line) + "\n").c_str(), stderr);
  }
}

}  // namespace quern::cli
