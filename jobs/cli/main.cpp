#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <exception>

#include "cli/arguments.h"
#include "cli/flag_spelling.h"
#include "cli/help.h"
#include "cli/job.h"
#include "cli/manual.h"
#include "quern/error.h"
#include "quern/launch.h"

namespace quern::cli {
namespace {

using Words = std::span<const std::string>;

std::size_t words_in(const std::string& name) {
  return static_cast<std::size_t>(std::ranges::count(name, ' ')) + 1;
}

std::string first_words(Words words, std::size_t count) {
  return fmt::to_string(fmt::join(words.first(std::min(count, words.size())), " "));
}

[[noreturn]] void fail_unknown_command(std::span<const Command> commands, Words words) {
  std::vector<std::string> names;
  std::vector<std::string> of_family;
  std::string typed = first_words(words, 1);
  for (const Command& command : commands) {
    names.push_back(command.name);
    if (words.size() == 1 && command.name.starts_with(words[0] + " ")) {
      of_family.push_back(command.name);
    }
    const std::string first = command.name.substr(0, command.name.find(' '));
    if (!suggest(first_words(words, 1), {first}).empty()) {
      typed = first_words(words, words_in(command.name));
    }
  }
  if (!of_family.empty()) {
    throw Error::usage(typed + " needs a second word",
                       fmt::format("the commands are: {}", fmt::join(of_family, ", ")));
  }
  const std::string suggestion =
      typed.starts_with('-') ? suggest(typed, {"--help", "--version"}) : suggest(typed, names);
  throw Error::usage(words.empty() ? "a command is needed; see quern --help"
                                   : "there is no command " + in_quotes(typed),
                     suggestion.empty()
                         ? fmt::format("the commands are: {}", fmt::join(names, ", "))
                         : suggestion);
}

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  const auto add_all = [&](const std::vector<catalog::EntryMaker>& makers) {
    for (const catalog::EntryMaker make : makers) {
      commands.push_back(job_command(make()));
    }
  };
  add_all(catalog::stock_jobs());
  commands.insert(commands.end(),
                  {query_command(), sql_command(),
                   job_command(catalog::stream_entry(true), Job::Output::Lines), schema_command()});
  add_all(catalog::generators());
  commands.insert(commands.end(),
                  {job_command(catalog::import_entry(), Job::Output::Stored), status_command()});
  std::ranges::move(table_commands(), std::back_inserter(commands));
  std::ranges::move(serve_commands(), std::back_inserter(commands));
  return commands;
}

// Options are read before MPI starts, as they say whether it should. A mistake in them is thrown
// only afterwards, so that all ranks hear of it even if just one has it.
int run_command(const Command& command, Words words, bool asks_help) {
  std::function<void(Context&)> work = command.run;
  try {
    if (asks_help || !apply_arguments(command, words)) {
      return run_alone([&](Context& context) { show(context, help(command)); }, flag_spelling);
    }
  } catch (...) {
    work = [mistake = std::current_exception()](Context&) { std::rethrow_exception(mistake); };
  }
  return command.uses_ranks ? run(work, flag_spelling) : run_alone(work, flag_spelling);
}

// What quern prints if `words` name no command.
std::string about_quern(std::span<const Command> commands, Words words, bool asks_help) {
  const auto has = [words](const char* word) { return std::ranges::count(words, word) != 0; };
  if (has("--help") || has("-h") || asks_help) {
    return overview(commands);
  }
  if (first_words(words, 1) == "--version") {
    return fmt::format("quern {}\n", version());
  }
  if (first_words(words, 1) == "--man-page") {
    return man_page(commands);
  }
  if (first_words(words, 1) == "--bash-completion") {
    return completion_script(commands);
  }
  fail_unknown_command(commands, words);
}

// Any command takes --no-mpi, in any place, and it holds even if other options are wrong.
std::vector<std::string> after_mpi_switch(std::vector<std::string> words) {
  const auto inputs = std::ranges::find(words, "--");
  if (const auto rest = std::remove(words.begin(), inputs, "--no-mpi"); rest != inputs) {
    words.erase(rest, inputs);
    turn_off_mpi();
  }
  return words;
}

int dispatch(Words words) {
  const std::vector<Command> commands = all_commands();
  const bool asks_help = first_words(words, 1) == "help";
  words = words.subspan(asks_help ? 1 : 0);
  for (const Command& command : commands) {
    const std::size_t count = words_in(command.name);
    if (count <= words.size() && first_words(words, count) == command.name) {
      return run_command(command, words.subspan(count), asks_help);
    }
  }
  return run_alone(
      [&](Context& context) { show(context, about_quern(commands, words, asks_help)); },
      flag_spelling);
}

}  // namespace
}  // namespace quern::cli

int main(int argc, char** argv) {
  return quern::cli::dispatch(quern::cli::after_mpi_switch({argv + 1, argv + argc}));
}
