#include "python/bindings/spelling.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "quern/sql.h"

namespace quern::python {
namespace {

// Text that Python reads back as `text`, but for what cannot be printed.
std::string literal(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    escaped += c == '\t' ? "\\t" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  }
  return '"' + printable(escaped) + '"';
}

std::string argument_for(const Setting& named) {
  static const std::set<std::string> switches = {"header", "greedy", "relaxed"};
  static const std::set<std::string> pairs = {"type", "role", "constant", "right_role"};
  const std::string name = keyword_of(named.input + (named.input.empty() ? "" : "_") + named.name);
  const std::string& value = named.value;
  if (named.form == Setting::Form::Switch || switches.contains(named.name)) {
    return name + (value == "false" ? "=False" : "=True");
  }
  if (value.empty() && named.form != Setting::Form::Data) {
    return name + "=";
  }
  const std::size_t equals = named.name == "type" ? value.rfind('=') : value.find('=');
  if (pairs.contains(named.name) && equals != std::string::npos) {
    return fmt::format("{}={{{}: {}}}", name, literal(value.substr(0, equals)),
                       literal(value.substr(equals + 1)));
  }
  const bool is_count = named.form == Setting::Form::Word &&
                        value.find_first_not_of("0123456789N") == std::string::npos;
  return name + "=" + (is_count ? value : literal(value));
}

}  // namespace

std::string keyword_of(const std::string& option) { return option == "from" ? "from_" : option; }

std::string python_spelling(const Setting& named) {
  static const std::map<std::string, std::string> calls = {
      {"along", "over(KEYS, {})"},
      {"delete_rows", "quern.tables.delete({})"},
      {"group_by", "group_by({})"},
      {"having", "where({})"},
      {"import_into", "import_into({})"},
      {"infer_schema", "quern.infer_schema({})"},
      {"into", "import_into({})"},
      {"join", "join({})"},
      {"order_by", "order_by({})"},
      {"output", "write({})"},
      {"over", "over({})"},
      {"select", "select({})"},
      {"stats", "Summary.phases"},
      {"table_info", "quern.tables.info({})"},
      {"verify_table", "quern.tables.verify({})"}};
  static const std::set<std::string> settings = {"memory", "mpi", "scratch", "split_size",
                                                 "threads"};
  if (named.name == raised_setting) {
    return "";
  }
  if (named.input == sql_input) {
    return sql_spelling(named);
  }
  if (const auto call = calls.find(named.name); call != calls.end()) {
    return fmt::format(fmt::runtime(call->second),
                       named.value.empty() ? "..." : literal(named.value));
  }
  const std::string argument = argument_for(named);
  return settings.contains(named.name)
             ? fmt::format("quern.configure({}{})", argument, argument.ends_with('=') ? "..." : "")
             : argument;
}

}  // namespace quern::python
