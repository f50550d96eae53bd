#include "quern/stream.h"

#include <algorithm>
#include <memory>

#include "cli/input_options.h"
#include "cli/job.h"

namespace quern::cli {
namespace {

OptionGroup script_options(StreamOptions& scripts) {
  return {
      "Scripts, each run by sh -c",
      {
          {"mapper", "CMD", "Reads lines of the input, and writes lines", store(scripts.mapper)},
          {"combiner", "CMD", "Shortens what one mapper has written, which it reads sorted by key",
           store(scripts.combiner)},
          {"reducer", "CMD", "Reads the lines of a range of keys, sorted by key",
           store(scripts.reducer)},
          {"reducers", "N", "The most ranges; 1 gives all lines to one. Default: by their number",
           [&scripts](const std::string& text) { scripts.reducers = parse_count(text, 1); }},
      }};
}

OptionGroup line_options(ReadOptions& reading) {
  OptionGroup group = reading_options(reading);
  std::erase_if(group.options, [](const Option& option) {
    return option.name != "skip" && option.name != "encoding" && option.name != "max-row-size";
  });
  std::ranges::find(group.options, "skip", &Option::name)->help =
      "Skip so many first lines of each file";
  return {group.title, group.options};
}

}  // namespace

Command stream_command() {
  struct State {
    std::vector<std::string> inputs;
    StreamOptions scripts;
    ReadOptions reading;
    Job job;
  };
  const auto state = std::make_shared<State>();
  Command command;
  command.name = "stream";
  command.summary = "Map and reduce lines with scripts in any language, as Hadoop Streaming does";
  command.details =
      "An INPUT is a file, a folder, a quoted glob, or - for standard input. A line's key is what "
      "stands before its first tab, or all of it. The output is the reducers' lines in the order "
      "of "
      "the keys, or with no reducer the mappers' in the order of the input. A script that exits "
      "with "
      "another status than 0 ends the job. On standard error, reporter:counter:GROUP,NAME,N adds "
      "to "
      "a counter in the summary.";
  command.examples = {
      "quern stream prices/ --skip 1 --mapper 'cut -d, -f2,7'",
      "quern stream books/ --mapper 'Rscript map.R' --reducer 'Rscript reduce.R' -o counts.txt",
  };
  command.add_input = append(state->inputs);
  command.groups = {script_options(state->scripts), line_options(state->reading)};
  state->job.add_options_to(command, Job::Output::Lines);
  state->scripts.allows_any_bytes = true;
  command.run = [state](Context& context) {
    state->job.run(context, [&] {
      return Job::Plan{stream(context, state->inputs, state->scripts, state->reading),
                       Job::Rows::AfterReading};
    });
  };
  return command;
}

}  // namespace quern::cli
