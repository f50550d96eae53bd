#include "cli/flag_spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "quern/sql.h"

namespace quern::cli {
namespace {

std::string command_for(const std::string& function) {
  static const std::map<std::string, std::string> commands = {{"delete_rows", "table delete"},
                                                              {"import_into", "import"},
                                                              {"infer_schema", "schema INPUT"},
                                                              {"table_info", "table info"},
                                                              {"verify_table", "table verify"}};
  const auto found = commands.find(function);
  return "quern " + (found != commands.end() ? found->second : function);
}

std::string flag_for(const Setting& named) {
  if (named.name == "output") {
    return "-o";
  }
  const bool is_off = named.form == Setting::Form::Switch && named.value == "false";
  std::string flag = fmt::format("--{}{}{}{}", named.input, named.input.empty() ? "" : "-",
                                 is_off ? "no-" : "", named.name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace

std::string flag_spelling(const Setting& named) {
  if (named.input == sql_input) {
    return sql_spelling(named);
  }
  const std::string flag = flag_for(named);
  switch (named.form) {
    case Setting::Form::Word:
      return named.value.empty() ? flag : flag + " " + printable(named.value);
    // A word for null may begin with a dash, and would then pass for a flag.
    case Setting::Form::Data:
      return flag + (named.name == "null" ? "=" : " ") + in_quotes(named.value);
    case Setting::Form::SingleQuoted: return fmt::format("{} '{}'", flag, printable(named.value));
    case Setting::Form::DoubleQuoted: return fmt::format("{} \"{}\"", flag, printable(named.value));
    case Setting::Form::Operation: return command_for(named.name);
    case Setting::Form::Switch: break;
  }
  return flag_for(named);
}

}  // namespace quern::cli
