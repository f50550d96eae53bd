#include "web/spelling.h"

#include <algorithm>
#include <map>

#include "quern/error.h"
#include "quern/sql.h"

namespace quern::web {
namespace {

std::string page_spelling(const Setting& named) {
  static const std::map<std::string, std::string> labels = {
      {"escape_char", "Escape"},          {"input_format", "Format"}, {"into", "Table"},
      {"max_rejects", "Most bad rows"},   {"null", "Words for null"}, {"quote_char", "Quote"},
      {"rejects", "Bad rows: set aside"}, {"select", "Columns"},      {"skip", "Lines above"},
      {"skip_footer", "Lines below"},     {"type", "Types"}};
  if (named.input == sql_input) {
    return sql_spelling(named);
  }
  std::string label = labels.contains(named.name) ? labels.at(named.name) : named.name;
  std::ranges::replace(label, '_', ' ');
  if (named.form == Setting::Form::Operation) {
    return "quern " + label;
  }
  label[0] = static_cast<char>(std::toupper(label[0]));
  const std::string value = named.form != Setting::Form::Switch ? printable(named.value)
                            : named.value == "true"             ? "yes"
                                                                : "no";
  return "“" + label + (value.empty() || value == "FILE" ? "" : ": " + value) + "”";
}

}  // namespace

std::string page_text(const std::string& marked) { return spelled(marked, page_spelling); }

}  // namespace quern::web
