#include "front/sql_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "columns/names.h"
#include "quern/options.h"
#include "quern/sql.h"

namespace quern {
namespace detail {
namespace {

bool is_switched_on(const NamedOption& option) {
  if (option.values.size() != 1 || (option.values[0] != "true" && option.values[0] != "false")) {
    throw Error::usage(option.name.text + " is true or false");
  }
  return option.values[0] == "true";
}

const ReadOption& option_named(const std::vector<ReadOption>& known, const std::string& name) {
  if (const auto found = std::ranges::find(known, name, &ReadOption::name); found != known.end()) {
    return *found;
  }
  static const std::map<std::string, std::string> duckdb_names = {
      {"delim", "delimiter"},        {"sep", "delimiter"},       {"quote", "quote_char"},
      {"escape", "escape_char"},     {"nullstr", "null"},        {"types", "type"},
      {"dateformat", "date_format"}, {"union_by_name", "union"}, {"ignore_errors", "rejects"}};
  std::vector<std::string> names(known.size());
  std::ranges::transform(known, names.begin(), &ReadOption::name);
  const auto other = duckdb_names.find(name);
  const std::string suggestion = suggest(name, names);
  throw Error::usage("there is no option " + in_quotes(name),
                     other != duckdb_names.end() ? "did you mean " + in_quotes(other->second) + "?"
                     : suggestion.empty()
                         ? fmt::format("the options are {}", fmt::join(names, ", "))
                         : suggestion);
}

// A list for an option that takes one with commas is the same.
void apply_named(const std::vector<ReadOption>& known, const NamedOption& given) {
  const ReadOption& option = option_named(known, given.name.text);
  if (option.value_name.empty()) {
    if (is_switched_on(given)) {
      option.set("");
    } else if (option.name == "header") {
      option_named(known, "no_header").set("");
    }
  } else if (given.values.size() > 1 && !option.repeats && option.name != "names") {
    throw Error::usage(option.name + " takes one value");
  } else {
    std::ranges::for_each(given.values, option.set);
  }
}

void for_each_named(const std::vector<NamedOption>& named,
                    const std::function<void(const NamedOption&)>& apply) {
  std::set<std::string> seen;
  for (const NamedOption& option : named) {
    try {
      if (!seen.insert(option.name.text).second) {
        throw Error::usage("this option is given more than once", "a list goes in square brackets");
      }
      apply(option);
    } catch (const Error& error) {
      throw option.name.point_at(error);
    }
  }
}

}  // namespace

ReadOptions with_named(ReadOptions options, const std::vector<NamedOption>& named) {
  const std::vector<ReadOption> known = options_of(options);
  for_each_named(named, [&](const NamedOption& option) {
    options.header = option.name.text == "header" ? std::nullopt : options.header;
    apply_named(known, option);
  });
  options.input_name = sql_input;
  return options;
}

WriteOptions copy_options(const std::vector<NamedOption>& named) {
  WriteOptions options;
  for_each_named(named, [&](const NamedOption& option) {
    const std::string& name = option.name.text;
    if (name == "format" && option.values.size() == 1) {
      options.format = lower(option.values[0]);
    } else if (name == "mode" && option.values.size() == 1) {
      options.mode = parse_mode(lower(option.values[0]));
    } else if (name == "key") {
      std::ranges::for_each(option.values, append_list(options.key));
    } else if (name == "partition_by") {
      std::ranges::copy(option.values, std::back_inserter(options.partition_by));
    } else if (name == "file_per" && option.values.size() == 1) {
      options.file_per = option.values[0];
    } else if (name != "header" || !is_switched_on(option)) {
      throw Error::usage(
          "copy takes a format, a mode, a key, partition_by and file_per. It always writes a "
          "header, and Parquet with zstd");
    }
  });
  return options;
}

}  // namespace detail

std::string sql_spelling(const Setting& named) {
  const bool is_plain = named.form == Setting::Form::Switch ||
                        (named.form == Setting::Form::Word &&
                         named.value.find_first_not_of("0123456789N") == std::string::npos);
  return named.value.empty() && named.form != Setting::Form::Data
             ? named.name
             : fmt::format("{} = {}", named.name,
                           is_plain ? named.value : printable(quote_text(named.value)));
}

}  // namespace quern
