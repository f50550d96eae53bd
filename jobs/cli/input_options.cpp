#include "cli/input_options.h"

#include <algorithm>

#include "cli/flag_spelling.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::cli {
namespace {

void add_role(stocks::Roles& roles, const std::string& text) {
  const Assignment sides = parse_assignment(text, text.find('='), "ROLE=EXPR");
  if (!roles.emplace(stocks::role_named(sides.name), sides.value).second) {
    throw Error::usage("the role " + in_quotes(sides.name) + " is given more than once");
  }
}

}  // namespace

OptionGroup reading_options(ReadOptions& options) {
  OptionGroup group{"Reading", {}};
  for (ReadOption& option : options_of(options)) {
    std::ranges::replace(option.name, '_', '-');
    group.options.push_back({option.name, option.value_name, spelled(option.help, flag_spelling),
                             option.set, option.repeats});
  }
  return group;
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

std::string why_empty(const stocks::PriceOptions& options) {
  std::string filters;
  for (const auto& [name, is_absent] : {std::pair("--symbols", options.symbols.empty()),
                                        {"--from", options.from.empty()},
                                        {"--to", options.to.empty()},
                                        {"--where", options.where.empty()}}) {
    if (!is_absent) {
      filters += (filters.empty() ? "no row was kept; check " : " and ") + std::string(name);
    }
  }
  return filters;
}

OptionGroup price_options(stocks::PriceOptions& options) {
  return {
      "Columns and rows",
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
          {"tz", "ZONE", "For instants, whose days and hours count. Default: the input's own clock",
           store(options.zone)},
          {"where", "EXPR", "Keep only the rows for which this SQL condition is true",
           store(options.where)},
      }};
}

}  // namespace quern::cli
