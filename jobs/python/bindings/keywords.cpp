#include "python/bindings/keywords.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "python/bindings/spelling.h"

namespace quern::python {
namespace {

using catalog::Option;

// False for "header" is "no_header", and for "right_header" it is "right_no_header".
const Option* find_option(const std::vector<Option>& options, std::string name, bool is_negated) {
  name = name == "from_" ? "from" : name;
  name.insert(name.starts_with("right_") ? 6 : 0, is_negated ? "no_" : "");
  const auto found = std::ranges::find(options, name, &Option::name);
  return found != options.end() ? &*found : nullptr;
}

[[noreturn]] void fail_unknown(const std::vector<Option>& options, const std::string& name) {
  std::vector<std::string> names(options.size());
  std::ranges::transform(options, names.begin(),
                         [](const Option& each) { return keyword_of(each.name); });
  const std::string suggestion = suggest(name, names);
  std::erase_if(names, [](const std::string& each) { return each.starts_with("right_"); });
  throw Error::usage(
      "there is no option " + in_quotes(name),
      suggestion.empty() ? fmt::format("the options are {}", fmt::join(names, ", ")) : suggestion);
}

std::vector<std::string> values_of(const Option& option, const Keywords::mapped_type& given) {
  const bool* const is_on = std::get_if<bool>(&given);
  if ((is_on != nullptr) != option.value_name.empty()) {
    throw Error::usage(is_on != nullptr ? "this option takes a value, not True or False"
                                        : "this option is True or False");
  }
  if (is_on != nullptr) {
    return std::vector<std::string>(*is_on ? 1 : 0, "true");
  }
  if (const auto* text = std::get_if<std::string>(&given)) {
    return {*text};
  }
  const auto* list = std::get_if<std::vector<std::string>>(&given);
  const bool has_commas = option.value_name == "A,B,...";
  if (list == nullptr || !(option.repeats || has_commas)) {
    throw Error::usage("this option takes one plain value");
  }
  if (list->empty()) {
    throw Error::usage("the list is empty", "None leaves the option out");
  }
  for (const std::string& item : *list) {
    if (has_commas && parse_list(item) != std::vector{item}) {
      throw Error::usage(in_quotes(item) +
                         " has a comma or outer spaces, which no item of this list may");
    }
  }
  return has_commas ? std::vector{fmt::to_string(fmt::join(*list, ","))} : *list;
}

}  // namespace

Dataset lasting(const Dataset& rows) { return can_run_again(rows) ? rows : materialize(rows).rows; }

std::string apply_keywords(const std::vector<catalog::OptionGroup>& groups, const Keywords& given) {
  const std::vector<Option> options = catalog::all_options(groups);
  std::string identity;
  for (const auto& [name, value] : given) {
    const Option* const option = find_option(options, name, false);
    const Option* const opposite = find_option(options, name, true);
    const bool* const is_on = std::get_if<bool>(&value);
    if (opposite != nullptr && is_on != nullptr && (!*is_on || option == nullptr)) {
      catalog::apply(*opposite, values_of(*opposite, !*is_on));
    } else if (option == nullptr) {
      fail_unknown(options, name);
    } else if (const auto* rows = std::get_if<Dataset>(&value);
               rows != nullptr && option->input != nullptr) {
      option->input->rows = lasting(*rows);
    } else {
      try {
        const std::vector<std::string> values = values_of(*option, value);
        catalog::apply(*option, values);
        for (const std::string& each : values) {
          identity += catalog::identity_of(*option, each);
        }
      } catch (const Error& error) {
        throw error.at(keyword_of(option->name));
      }
    }
  }
  return identity;
}

std::vector<std::array<std::string, 3>> describe(const std::vector<catalog::OptionGroup>& groups) {
  std::vector<std::array<std::string, 3>> all;
  for (const Option& option : catalog::all_options(groups)) {
    all.push_back(
        {keyword_of(option.name), option.value_name, spelled(option.help, python_spelling)});
  }
  return all;
}

}  // namespace quern::python
