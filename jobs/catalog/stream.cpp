#include "quern/stream.h"

#include <algorithm>
#include <memory>

#include "catalog/entry.h"
#include "catalog/input_options.h"

namespace quern::catalog {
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
    return option.name != "skip" && option.name != "encoding" && option.name != "max_row_size";
  });
  std::ranges::find(group.options, "skip", &Option::name)->help =
      "Skip so many first lines of each file";
  return {group.title, group.options};
}

}  // namespace

Entry stream_entry(bool allows_any_bytes) {
  struct State {
    Input input;
    StreamOptions scripts;
    ReadOptions reading;
  };
  const auto state = std::make_shared<State>();
  Entry entry;
  entry.name = "stream";
  entry.summary = "Map and reduce lines with scripts in any language, as Hadoop Streaming does";
  entry.details =
      "A line's key is what stands before its first tab, or all of it. The output is the reducers' "
      "lines in the order of the keys, or with no reducer the mappers' in the order of the input. "
      "A script that exits with another status than 0 ends the job. On standard error, "
      "reporter:counter:GROUP,NAME,N adds to a counter in the summary.";
  entry.input = &state->input;
  entry.groups = {script_options(state->scripts), line_options(state->reading)};
  state->scripts.allows_any_bytes = allows_any_bytes;
  entry.plan = [state](Context& context, const Note&) {
    if (state->input.rows) {
      throw Error::usage("scripts read the lines of files", "write these rows to one first");
    }
    return Planned{stream(context, state->input.paths, state->scripts, state->reading)};
  };
  return entry;
}

}  // namespace quern::catalog
