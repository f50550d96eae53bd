#include "catalog/option.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

namespace quern::catalog {

std::vector<Option> all_options(std::span<const OptionGroup> groups) {
  std::vector<Option> options;
  for (const OptionGroup& group : groups) {
    options.insert(options.end(), group.options.begin(), group.options.end());
  }
  return options;
}

Option input_option(std::string name, std::string help, Input& input) {
  return {std::move(name), "INPUT", std::move(help), append(input.paths), true, &input};
}

Setter store_clause(std::string& target, Clause clause) {
  return [&target, clause](const std::string& text) {
    check_syntax(text, clause);
    target = text;
  };
}

JoinKind parse_join_kind(const std::string& text) {
  const std::map<std::string, JoinKind> kinds = {
      {"inner", JoinKind::Inner}, {"left", JoinKind::Left}, {"right", JoinKind::Right},
      {"full", JoinKind::Full},   {"semi", JoinKind::Semi}, {"anti", JoinKind::Anti},
      {"cross", JoinKind::Cross}};
  if (!kinds.contains(text)) {
    throw Error::usage("a join is inner, left, right, full, semi, anti or cross, not " +
                       in_quotes(text));
  }
  return kinds.at(text);
}

void apply(const Option& option, std::span<const std::string> values) {
  const bool is_switch = option.value_name.empty();
  if (values.size() > 1 && !option.repeats && !is_switch) {
    throw Error::usage("this option is given more than once");
  }
  for (const std::string& value : values) {
    if (!is_switch && value.empty()) {
      throw Error::usage("the value is empty");
    }
    if (is_switch && value != "true") {
      throw Error::usage("this option takes no value");
    }
    if (value.find('\0') != std::string::npos) {
      throw Error::usage("the value holds a null character");
    }
    option.set(is_switch ? "" : value);
  }
}

// Of such files, rejects and plots are written.
std::string identity_of(const Option& option, const std::string& value) {
  if (option.name == "plot") {
    return "";
  }
  std::ostringstream lines;
  lines << option.name << ' ' << (option.value_name.empty() ? "" : value) << '\n';
  if (option.value_name == "FILE" && !option.name.ends_with("rejects") &&
      std::filesystem::is_regular_file(value)) {
    lines << std::ifstream(value).rdbuf();
    return lines.str() + "\n";
  }
  return lines.str();
}

}  // namespace quern::catalog
