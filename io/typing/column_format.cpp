#include "typing/column_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "columns/names.h"
#include "common/column_names.h"
#include "kernels/parse_value.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

Schema fields_named(const std::vector<std::string>& names) {
  Schema schema;
  for (const std::string& name : names) {
    schema.push_back({name});
  }
  return schema;
}

bool are_made_up(const std::string& first, const std::string& last, std::size_t count) {
  return first == "col0" && last == fmt::format("col{}", count - 1);
}

ColumnFormat column_of(const ColumnSpec& spec, std::size_t place, const ReadOptions& options) {
  ColumnFormat column{spec.name, spec.source.empty() ? spec.name : spec.source, spec.position};
  column.place = spec.source.empty() ? std::optional(place) : std::nullopt;
  column.declared = spec.type;

  if (!spec.format.empty()) {
    column.patterns.emplace_back(spec.format, options.first_year);
    column.has_own_pattern = true;
    column.declared = spec.type.value_or(column.patterns[0].type());
  }
  return column;
}

// What no file has is a mistake in the schema, whether the job uses it or not.
void check_sources(const std::vector<ColumnFormat>& columns, const std::vector<std::string>& names,
                   const ReadOptions& options) {
  std::map<std::string, std::size_t> exact;
  std::map<std::string, std::size_t> loose;
  for (const std::string& name : names) {
    ++exact[name];
    ++loose[lower(name)];
  }
  const bool has_no_names = are_made_up(names[0], names.back(), names.size());
  for (const ColumnFormat& column : columns) {
    const std::size_t count =
        exact.contains(column.source) ? exact[column.source] : loose[lower(column.source)];
    const auto position =
        column.position || count != 0 || !has_no_names ? column.position : column.place;
    if (!position && count > 1) {
      throw Error("the input has more than one column " + in_quotes(column.source),
                  "give the schema's column a position as its source");
    }
    if (!(position ? *position < names.size() : count != 0) && !options.union_columns) {
      throw Error(fmt::format("the schema's column {} is not in the input, which has no column {}",
                              in_quotes(column.name),
                              position ? fmt::format("at position {}", *position)
                                       : in_quotes(column.source)),
                  "its columns are " + list_fields(fields_named(names)) +
                      "; if that row is data, add " + switch_setting("header", false) +
                      "; to read nulls, " + switch_setting("union", true));
    }
  }
}

void apply_named_options(std::vector<ColumnFormat>& columns, const ReadOptions& options) {
  Schema schema;
  const auto others = options.types.find("*");
  for (ColumnFormat& column : columns) {
    schema.push_back({column.name});
    if (others != options.types.end() && !column.declared) {
      column.declared = others->second;
    }
  }
  for (const auto& [name, type] : options.types) {
    if (name != "*" && std::ranges::count(options.constants, name, &Constant::name) == 0) {
      try {
        columns[field_index(schema, name)].declared = type;
      } catch (const Error& error) {
        throw Error(error.marked(),
                    setting("type") + " names it, and is for every input that it is given to");
      }
    }
  }
  for (const auto& [names, meaning] :
       {std::pair(&options.date_columns, ColumnFormat::Meaning::Moment),
        {&options.time_columns, ColumnFormat::Meaning::TimeOfDay}}) {
    for (const std::string& name : *names) {
      if (const auto column = find_field(schema, name)) {
        columns[*column].meaning = meaning;
      }
    }
  }
}

}  // namespace

ReadOptions without_keys(ReadOptions options, const std::vector<std::string>& keys,
                         const std::vector<std::string>& names) {
  const auto is_key = [&](const std::string& name) {
    return match_names({name}, keys)[0] && !match_names({name}, names)[0];
  };
  std::vector<std::string> gone = options.schema.empty() ? keys : std::vector<std::string>();
  std::erase_if(gone, std::not_fn(is_key));
  std::erase_if(options.schema, [&](const ColumnSpec& spec) {
    const bool goes = !keys.empty() && spec.formula.empty() && !spec.position &&
                      is_key(spec.source.empty() ? spec.name : spec.source);
    gone.resize(gone.size() + (goes ? 1 : 0), spec.name);
    return goes;
  });
  std::erase_if(options.types,
                [&](const auto& each) { return match_names({each.first}, gone)[0].has_value(); });
  return options;
}

std::vector<ColumnFormat> declare_columns(const std::vector<std::string>& names,
                                          const ReadOptions& options) {
  std::vector<ColumnFormat> columns;
  for (const ColumnSpec& spec : options.schema) {
    if (spec.formula.empty()) {
      columns.push_back(column_of(spec, columns.size(), options));
    }
  }
  check_sources(columns, names, options);
  for (std::size_t i = 0; options.schema.empty() && i < names.size(); ++i) {
    columns.push_back({names[i], names[i]});
  }
  apply_named_options(columns, options);
  std::vector<TimePattern> patterns;
  patterns.reserve(options.date_formats.size());
  for (const std::string& format : options.date_formats) {
    patterns.emplace_back(format, options.first_year);
  }
  for (ColumnFormat& column : columns) {
    column.patterns = column.has_own_pattern ? column.patterns : patterns;
  }
  return columns;
}

std::vector<ColumnSpec> specs_of(const std::vector<ColumnFormat>& columns,
                                 const ReadOptions& options) {
  std::vector<ColumnSpec> specs = options.schema;
  std::map<std::string, std::size_t> uses;
  for (std::size_t i = 0; options.schema.empty() && i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    specs.push_back({.name = ++uses[name] == 1 ? name : fmt::format("{}_{}", name, uses[name]),
                     .source = name});
  }
  auto column = columns.begin();
  for (ColumnSpec& spec : specs) {
    if (!spec.formula.empty()) {
      continue;
    }
    if (options.schema.empty() &&
        (uses[spec.source] > 1 || !options.names.empty() ||
         are_made_up(columns[0].name, columns.back().name, columns.size()))) {
      spec.position = column - columns.begin();
    }
    if (column->type() != Type::Null) {
      spec.type = column->declared.value_or(column->type());
    }
    if (column->spelling.pattern) {
      spec.format = column->patterns[*column->spelling.pattern].text();
    }
    ++column;
  }
  return specs;
}

bool is_null_word(std::string_view text, const ReadOptions& options) {
  return is_null_word(text) || std::ranges::any_of(options.nulls, [text](const std::string& word) {
           return equal_ignoring_case(text, word);
         });
}

}  // namespace quern::detail
