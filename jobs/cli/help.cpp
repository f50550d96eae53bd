#include "cli/help.h"

#include <fmt/format.h>

#include "cli/flag_spelling.h"

namespace quern::cli {
namespace {

constexpr std::size_t page_width = 80;
constexpr std::size_t label_width = 26;

// Lines that are to start in column `indent`, where the first is already.
std::string wrapped(std::string_view marked, std::size_t indent) {
  const std::string words = spelled(marked, flag_spelling);
  std::string_view text = words;
  std::string lines;
  const std::size_t width = page_width - indent;
  while (text.size() > width && text.rfind(' ', width) != std::string_view::npos) {
    const std::size_t end = text.rfind(' ', width);
    lines += fmt::format("{}\n{:{}}", text.substr(0, end), "", indent);
    text.remove_prefix(end + 1);
  }
  return fmt::format("{}{}\n", lines, text);
}

std::string entry(std::string_view label, std::string_view text) {
  const std::string start = fmt::format("  {} ", label);
  const bool fits = start.size() <= label_width;
  return fmt::format("{}{:{}}{}", fits ? "" : fmt::format("  {}\n", label), fits ? start : "",
                     label_width, wrapped(text, label_width));
}

}  // namespace

std::string overview(std::span<const Command> commands) {
  std::string text =
      "quern runs MapReduce jobs over big CSV files, on threads and on MPI ranks.\n\n"
      "Usage: [mpirun -n RANKS] quern COMMAND [INPUT...] [options]\n\nCommands:\n";
  std::string examples;
  for (const Command& command : commands) {
    text += entry(command.name, command.summary);
    examples += "  " + command.examples.front() + "\n";
  }
  return text + "\nOptions:\n" + entry("-h, --help", "Show this help, or a command's") +
         entry("--version", "Show the version") + entry("--man-page", "Print the manual page") +
         entry("--bash-completion", "Print a script for bash to source") + "\nExamples:\n" +
         examples;
}

std::string help(const Command& command) {
  std::string text =
      fmt::format("{}.\n\nUsage: quern {}{} [options]\n\n{}", command.summary, command.name,
                  command.add_input ? " " + command.input_name : "", wrapped(command.details, 0));
  for (const OptionGroup& group : command.groups) {
    text += "\n" + spelled(group.title, flag_spelling) + ":\n";
    if (!group.in_short.empty()) {
      text += "  " + wrapped(group.in_short, 2);
      continue;
    }
    for (const Option& option : group.options) {
      text += entry(label_of(option), option.help + (option.repeats ? ". May be repeated" : ""));
    }
  }
  text += "\nExamples:\n";
  for (const std::string& example : command.examples) {
    text += "  " + example + "\n";
  }
  return text;
}

}  // namespace quern::cli
