#include <memory>

#include "catalog/input_options.h"
#include "cli/config.h"
#include "quern/options.h"
#include "quern/schema_file.h"

namespace quern::cli {

Command schema_command() {
  struct State {
    std::vector<std::string> inputs;
    ReadOptions options;
  };
  const auto state = std::make_shared<State>();
  Command command;
  command.name = "schema";
  command.summary = "Print the columns and types of an input, as a schema file";
  command.details =
      "Edit the file to rename, drop, check or compute columns, and pass it back with --schema. "
      "The types come from a sample, and a column with no value in it gets none.";
  command.examples = {
      "quern schema prices/ > prices.toml",
      "quern query prices/ --schema prices.toml",
  };
  command.uses_ranks = false;
  command.add_input = append(state->inputs);
  command.groups = {catalog::reading_options(state->options), config_options()};
  command.run = [state](Context& context) {
    show(context, schema_file_text(infer_schema(context, state->inputs, state->options)));
  };
  return command;
}

}  // namespace quern::cli
