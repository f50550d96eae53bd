#include "catalog/input_options.h"

#include <algorithm>
#include <iterator>

#include "quern/error.h"
#include "quern/options.h"

namespace quern::catalog {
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
  for (const ReadOption& option : options_of(options)) {
    group.options.push_back(
        {option.name, option.value_name, option.help, option.set, option.repeats});
  }
  return group;
}

OptionGroup right_twins(OptionGroup group, const std::string& input_option, std::string& given) {
  for (Option& option : group.options) {
    option.name.insert(0, "right_");
    option.set = [&given, name = option.name, set = option.set](const std::string& text) {
      given = setting(name);
      set(text);
    };
  }
  group.title += ", for " + setting(input_option);
  group.in_short =
      "Each of the options above has a twin, such as " + setting(group.options[0].name);
  return group;
}

OptionGroup right_price_options(stocks::PriceOptions& options, const std::string& input_option,
                                std::string& given) {
  options.read.input_name = "right";
  OptionGroup group = price_options(options);
  std::erase_if(group.options, [](const Option& option) {
    return option.name != "role" && option.name != "where" && option.name != "symbol_from";
  });
  std::ranges::move(reading_options(options.read).options, std::back_inserter(group.options));
  group.title = "Roles, " + setting("where") + " and reading";
  group = right_twins(std::move(group), input_option, given);
  group.in_short = "Each of these has a twin, such as " + setting("right_role");
  return group;
}

stocks::Prices open_beside(const stocks::Prices& first, const Input& input,
                           stocks::PriceOptions options) {
  stocks::Prices second(first.context(), input, options);
  options.zone = first.options().zone;
  return options.zone.empty() || second.time_type() != Type::Instant
             ? second
             : stocks::Prices(first.context(), input, options);
}

std::string why_empty(const stocks::PriceOptions& options) {
  std::string filters;
  for (const auto& [name, is_absent] : {std::pair("symbols", options.symbols.empty()),
                                        {"from", options.from.empty()},
                                        {"to", options.to.empty()},
                                        {"where", options.where.empty()},
                                        {"calendar", options.calendar.empty()}}) {
    if (!is_absent) {
      filters += (filters.empty() ? "no row was kept; check " : " and ") + setting(name);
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
                   "close, adj_close, volume, price, bid, ask, return, split or dividend. Default: "
                   "found by name",
           .set = [&](const std::string& text) { add_role(options.roles, text); },
           .repeats = true},
          {"symbol_from", "PATTERN",
           "Take the symbol from each file's name, as in '{symbol}_*.csv'",
           store(options.symbol_from)},
          {.name = "symbols",
           .value_name = "A,B,...",
           .help = "Keep only these symbols",
           .set = append_list(options.symbols),
           .repeats = true},
          {"from", "DATE", "The first day to keep, such as 2020-01-01", store(options.from)},
          {"to", "DATE", "The last day to keep", store(options.to)},
          {"tz", "ZONE", "For instants, whose days and hours count. Default: the input's own clock",
           store(options.zone)},
          {"calendar", "FILE", "The days and hours of trading, as rows of date,open,close",
           store(options.calendar)},
          {"stamped", "END", "Whether a bar's time is its start or its end. Default: start",
           [&](const std::string& text) {
             if (text != "start" && text != "end") {
               throw Error::usage("the choice is start or end, not " + in_quotes(text));
             }
             options.is_stamped_at_end = text == "end";
           }},
          {"where", "EXPR", "Keep only the rows for which this SQL condition is true",
           store(options.where)},
      }};
}

}  // namespace quern::catalog
