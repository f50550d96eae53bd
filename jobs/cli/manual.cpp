#include "cli/manual.h"

#include <fmt/format.h>

#include <map>

#include "cli/flag_spelling.h"

namespace quern::cli {
namespace {

std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char c : spelled(text, flag_spelling)) {
    line += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return line + "\n";
}

std::string roff_options(const OptionGroup& group) {
  std::string text;
  for (const Option& option : group.options) {
    text += ".TP\n.B " + roff_line(label_of(option)) + roff_line(option.help + ".");
  }
  return text;
}

}  // namespace

// Options that several commands share are listed with the first.
std::string man_page(std::span<const Command> commands) {
  std::string page = fmt::format(R"(.TH QUERN 1 "" "quern {}"
.SH NAME
quern \- run MapReduce jobs over big CSV files, on threads and on MPI ranks
.SH SYNOPSIS
[mpirun \-n RANKS]
.B quern
COMMAND [INPUT...] [options]
)",
                                 version());
  std::map<std::string, std::string> first_with;
  for (const Command& command : commands) {
    page += fmt::format(".SH \"quern {}\"\n", command.name) +
            roff_line(command.summary + ". " + command.details) + ".PP\n.nf\n";
    for (const std::string& example : command.examples) {
      page += roff_line(example);
    }
    page += ".fi\n";
    for (const OptionGroup& group : command.groups) {
      const auto [known, is_new] = first_with.emplace(roff_options(group), command.name);
      page += ".SS " + roff_line(group.title) +
              (is_new ? known->first : roff_line("As for quern " + known->second + "."));
    }
  }
  return page +
         ".SH ENVIRONMENT\n.TP\n.B QUERN_DB_PASSWORD\nThe password for a database.\n.TP\n.B "
         "QUERN_KERNELS\nThe instruction set to use, such as AVX2 or SCALAR. It changes no "
         "result.\n"
         ".SH EXIT STATUS\n0 if it is done, 2 for a mistake that shows without opening an input, "
         "and 1 for any other failure.\n";
}

std::string completion_script(std::span<const Command> commands) {
  std::map<std::string, std::string> next_words;
  std::string options;
  for (const Command& command : commands) {
    const std::size_t space = command.name.find(' ');
    next_words[""] += " " + command.name.substr(0, space);
    if (space != std::string::npos) {
      next_words[command.name.substr(0, space) + " "] += command.name.substr(space);
    }
    options += fmt::format("    '{} '*) [[ $2 == -* ]] && words='--help", command.name);
    for (const Option& option : all_options(command)) {
      options += " " + flag_of(option);
    }
    options += "' ;;\n";
  }
  std::string names;
  for (const auto& [typed, words] : next_words) {
    names += fmt::format("    '{}') words='{}' ;;\n", typed, words);
  }
  return fmt::format(R"(_quern() {{
  local words='' typed='' word
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do typed+="$word "; done
  case $typed in
{}{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _quern quern
)",
                     names, options);
}

}  // namespace quern::cli
