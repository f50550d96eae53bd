#include "cli/input_options.h"

#include "cli/values.h"
#include "quern/error.h"

namespace quern::cli {
namespace {

char parse_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") {
    return '\t';
  }
  if (text.size() != 1 || (text[0] & 0x80) != 0 || text.find_first_of("\"\r\n") == 0) {
    throw Error::usage(in_quotes(text) + " cannot separate fields",
                       "give \"tab\", or one ASCII character that is no quote or line end");
  }
  return text[0];
}

void add_type(ReadOptions& options, const std::string& text) {
  const Assignment sides = parse_assignment(text, text.rfind('='), "NAME=TYPE");
  const auto type = type_named(sides.value);
  if (!type) {
    throw Error::usage("there is no type " + in_quotes(sides.value),
                       "the types are bool, int64, float64, text, date, time, timestamp, instant");
  }
  if (!options.types.emplace(sides.name, *type).second) {
    throw Error::usage("the type of " + in_quotes(sides.name) + " is given more than once");
  }
}

void add_role(stocks::Roles& roles, const std::string& text) {
  const Assignment sides = parse_assignment(text, text.find('='), "ROLE=EXPR");
  if (!roles.emplace(stocks::role_named(sides.name), sides.value).second) {
    throw Error::usage("the role " + in_quotes(sides.name) + " is given more than once");
  }
}

}  // namespace

OptionGroup reading_options(ReadOptions& options) {
  return {"Reading",
          {
              {"delimiter", "CHAR", "What separates fields, such as ';' or tab. Default: found out",
               [&](const std::string& text) { options.delimiter = parse_delimiter(text); }},
              {"names", "A,B,...", "The columns' names, for files that have no header",
               append_list(options.names)},
              {.name = "type",
               .value_name = "NAME=TYPE",
               .help = "Read a column as bool, int64, float64, text, date, time, timestamp or "
                       "instant. The name * stands for all other columns",
               .set = [&](const std::string& text) { add_type(options, text); },
               .repeats = true},
          }};
}

OptionGroup right_twins(OptionGroup group, const std::string& input_option, std::string& given) {
  for (Option& option : group.options) {
    option.name.insert(0, "right-");
    option.letter = 0;
    option.set = [&given, name = option.name, set = option.set](const std::string& text) {
      given = "--" + name;
      set(text);
    };
  }
  group.title += ", for " + input_option;
  group.in_short = "Each of the options above has a twin, such as --" + group.options[0].name;
  return group;
}

OptionGroup price_options(stocks::PriceOptions& options) {
  return {"Columns and rows",
          {
              {.name = "role",
               .value_name = "ROLE=EXPR",
               .help = "The column or expression that is the symbol, time, open, high, low, "
                       "close, adj_close, volume or price. Default: found by name",
               .set = [&](const std::string& text) { add_role(options.roles, text); },
               .repeats = true},
              {.name = "symbols",
               .value_name = "A,B,...",
               .help = "Keep only these symbols",
               .set = append_list(options.symbols),
               .repeats = true},
              {"from", "DATE", "The first day to keep, such as 2020-01-01", store(options.from)},
              {"to", "DATE", "The last day to keep", store(options.to)},
              {"where", "EXPR", "Keep only the rows for which this SQL condition is true",
               store(options.where)},
          }};
}

}  // namespace quern::cli
