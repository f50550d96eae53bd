#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/report.h"
#include "quern/error.h"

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

void dispatch(Context& context, Words words) {
  std::vector<Command> commands = {yearly_command(),
                                   changes_command(),
                                   moving_command(),
                                   bars_command(),
                                   asof_command(),
                                   risk_command(),
                                   query_command(),
                                   schema_command(),
                                   generate_prices_command(),
                                   generate_trades_command(),
                                   generate_quotes_command(),
                                   import_command(),
                                   status_command()};
  std::ranges::move(table_commands(), std::back_inserter(commands));
  const bool asks_help = first_words(words, 1) == "help";
  words = words.subspan(asks_help ? 1 : 0);
  for (const Command& command : commands) {
    const std::size_t count = words_in(command.name);
    if (count > words.size() || first_words(words, count) != command.name) {
      continue;
    }
    if (!asks_help && apply_arguments(command, words.subspan(count))) {
      command.run(context);
    } else {
      show(context, help(command));
    }
    return;
  }
  const auto has = [words](const char* word) { return std::ranges::count(words, word) != 0; };
  if (has("--help") || has("-h") || asks_help) {
    show(context, overview(commands));
  } else if (first_words(words, 1) == "--version") {
    show(context, fmt::format("quern {}\n", version()));
  } else if (first_words(words, 1) == "--man-page") {
    show(context, man_page(commands));
  } else if (first_words(words, 1) == "--bash-completion") {
    show(context, completion_script(commands));
  } else {
    fail_unknown_command(commands, words);
  }
}

}  // namespace
}  // namespace quern::cli

int main(int argc, char** argv) {
  return quern::run([=](quern::Context& context) {
    quern::cli::dispatch(context, std::vector<std::string>(argv + 1, argv + argc));
  });
}
