#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "catalog/report.h"
#include "catalog/table_options.h"
#include "cli/job.h"
#include "cli/table_report.h"
#include "quern/error.h"
#include "quern/options.h"
#include "quern/schema_file.h"

namespace quern::cli {
namespace {

using catalog::counted;
using catalog::info_of;
using catalog::store_clause;
using catalog::totals_line;

struct TableState {
  std::vector<std::string> folders;
  std::vector<ColumnSpec> schema;
  TableOptions arrangement;
  IndexOptions index;
  bool removes_index = false;
  std::string where;
  CompactOptions compaction;
  Job job;
};

/// Returns the line that reports what it did, if there is one.
using Action = std::string (*)(Context& context, const std::string& folder,
                               const TableState& state);

std::string create(Context& context, const std::string& folder, const TableState& state) {
  if (state.schema.empty()) {
    throw Error::usage("table create needs --schema",
                       "quern schema INPUT prints one to start from");
  }
  create_table(context, folder, catalog::schema_of(state.schema), state.arrangement);
  const bool has_rules = std::ranges::any_of(state.schema, [](const ColumnSpec& spec) {
    return spec.required || spec.default_value || !spec.check.empty() || !spec.formula.empty();
  });
  return "created " + folder +
         (has_rules
              ? ", with the schema's names and types; for its rules, give each import --schema too"
              : "");
}

std::string info(Context& context, const std::string& folder, const TableState& /*state*/) {
  show(context, table_report(folder, info_of(context, folder)));
  return "";
}

std::string verify(Context& context, const std::string& folder, const TableState& /*state*/) {
  verify_table(context, folder);
  return fmt::format("{} is whole: {}", folder, totals_line(info_of(context, folder)));
}

std::string index(Context& context, const std::string& folder, const TableState& state) {
  if (state.removes_index) {
    remove_index(context, folder, state.index.on);
    return "removed the index from " + folder;
  }
  index_table(context, folder, state.index);
  return fmt::format("indexed {}: {}", folder, totals_line(info_of(context, folder)));
}

const std::string& condition_of(const TableState& state) {
  return !state.where.empty()
             ? state.where
             : throw Error::usage("--where is needed", "to remove all rows, give --where true");
}

std::string remove(Context& context, const std::string& folder, const TableState& state) {
  return fmt::format("deleted {} from {}",
                     counted(delete_rows(context, folder, condition_of(state)), "row"), folder);
}

std::string drop(Context& context, const std::string& folder, const TableState& state) {
  return fmt::format("dropped {} from {}",
                     counted(drop_partitions(context, folder, condition_of(state)), "row"), folder);
}

std::string compact(Context& context, const std::string& folder, const TableState& state) {
  compact_table(context, folder, state.compaction);
  return fmt::format("compacted {}: {}", folder, totals_line(info_of(context, folder)));
}

Command table_command(Command command, const std::shared_ptr<TableState>& state, Action action) {
  command.input_name = "DIR";
  command.add_input = append(state->folders);
  state->job.add_options_to(command, Job::Output::None);
  command.run = [state, action, name = command.name](Context& context) {
    if (state->folders.size() != 1) {
      throw Error::usage(name + " takes the folder of one table");
    }
    state->job.configure(context);
    if (const std::string line = action(context, state->folders[0], *state); !line.empty()) {
      state->job.note(context, line);
    }
  };
  return command;
}

}  // namespace

std::vector<Command> table_commands() {
  const auto state = std::make_shared<TableState>();
  TableState& given = *state;
  const OptionGroup columns = {
      "Columns", {{"schema", "FILE", "Their names and types", [&](const std::string& path) {
                     given.schema = read_schema_file(path);
                   }}}};
  const OptionGroup index_columns = {
      "Index",
      {{.name = "on",
        .value_name = "A,B,...",
        .help = "The columns to search by",
        .set = append_list(given.index.on),
        .repeats = true},
       {.name = "with",
        .value_name = "A,B,...",
        .help = "More columns to hold, so that it alone can answer a query",
        .set = append_list(given.index.with),
        .repeats = true},
       {"remove", "", "Remove the index on those columns", turn_on(given.removes_index)}}};
  const OptionGroup rows = {"Rows",
                            {{"where", "EXPR", "Those for which this is true",
                              store_clause(given.where, Clause::Expression)}}};
  return {
      table_command(
          {.name = "table create",
           .summary = "Make a table with no rows",
           .details = "An import makes a table too, with the types that it finds.",
           .examples = {"quern table create db/prices --schema prices.toml --key symbol,date"},
           .groups = {columns, catalog::arrangement_options(given.arrangement)},
           .uses_ranks = false},
          state, create),
      table_command({.name = "table info",
                     .summary = "Show a table's columns, partitions and sizes, with advice",
                     .details = "It reads only the manifest.",
                     .examples = {"quern table info db/prices"},
                     .uses_ranks = false},
                    state, info),
      table_command({.name = "table verify",
                     .summary = "Check every file of a table against its checksum",
                     .details = "It names each file that is missing or damaged.",
                     .examples = {"quern table verify db/prices"}},
                    state, verify),
      table_command(
          {.name = "table index",
           .summary = "Index a table by other columns than its order",
           .details = "Jobs use an index where it reads less, and later changes keep it right.",
           .examples = {"quern table index db/prices --on symbol --with open,close"},
           .groups = {index_columns}},
          state, index),
      table_command({.name = "table delete",
                     .summary = "Remove rows from a table",
                     .details = "They take room until quern table compact.",
                     .examples = {"quern table delete db/prices --where \"symbol = 'KO'\""},
                     .groups = {rows}},
                    state, remove),
      table_command(
          {.name = "table drop",
           .summary = "Remove whole partitions from a table",
           .details =
               "If the condition holds for only some rows of a partition, nothing is removed.",
           .examples = {"quern table drop db/prices --where 'year(date) < 2010'"},
           .groups = {rows}},
          state, drop),
      table_command(
          {.name = "table compact",
           .summary = "Merge a table's small files and changes, and remove leftovers",
           .details =
               "The rows and their order stay the same, and jobs may read the table meanwhile.",
           .examples = {"quern table compact db/prices"},
           .groups = {catalog::compaction_options(given.compaction)}},
          state, compact),
  };
}

}  // namespace quern::cli
