#include "quern/schema_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <set>
#include <sstream>

#include "api/column_rules.h"
#include "files/listing.h"
#include "quern/error.h"

namespace quern {
namespace {

std::string string_of(const toml::node& node) {
  if (!node.is_string() || node.as_string()->get().empty()) {
    throw Error("the value must be a string, and not empty");
  }
  return node.as_string()->get();
}

std::string default_of(const toml::node& node) {
  if (node.is_array() || node.is_table()) {
    throw Error("the value must be a string, a number, a boolean, a date or a time");
  }
  if (const auto* number = node.as_floating_point()) {
    return fmt::to_string(number->get());
  }
  if (const auto* integer = node.as_integer()) {
    return fmt::to_string(integer->get());
  }
  std::ostringstream text;
  node.visit([&](const auto& value) { text << value; });
  return node.value_exact<std::string>().value_or(text.str());
}

StoredType type_of(const toml::node& node) {
  const auto type = stored_type_named(string_of(node));
  if (!type) {
    throw Error("there is no type " + in_quotes(string_of(node)),
                "the types are " + std::string(stored_type_names));
  }
  return *type;
}

void set_key(ColumnSpec& spec, std::string_view key, const toml::node& node) {
  if (key == "name") {
    spec.name = string_of(node);
  } else if (key == "type") {
    spec.type = type_of(node);
  } else if (key == "source" && node.is_integer() && node.as_integer()->get() >= 0) {
    spec.position = static_cast<std::size_t>(node.as_integer()->get());
  } else if (key == "source") {
    spec.source = node.is_string() ? string_of(node)
                                   : throw Error("the value must be a name, or a position from 0");
  } else if (key == "format") {
    spec.format = string_of(node);
  } else if (key == "formula") {
    spec.formula = string_of(node);
  } else if (key == "default") {
    spec.default_value = default_of(node);
  } else if (key == "required") {
    spec.required = node.is_boolean() ? node.as_boolean()->get()
                                      : throw Error("the value must be true or false");
  } else if (key == "check") {
    spec.check = string_of(node);
  } else if (key == "width") {
    const std::int64_t width = node.value_exact<std::int64_t>().value_or(0);
    spec.width = width > 0 ? static_cast<std::size_t>(width)
                           : throw Error("the value must be a number of bytes, from 1");
  } else {
    const std::vector<std::string> keys = {"name",    "type",     "source", "format", "formula",
                                           "default", "required", "check",  "width"};
    const std::string suggestion = suggest(key, keys);
    throw Error(
        "a column has no such key",
        suggestion.empty() ? fmt::format("the keys are {}", fmt::join(keys, ", ")) : suggestion);
  }
}

// `place` follows along, so that it tells where an Error was thrown.
std::vector<ColumnSpec> read_columns(const toml::table& file, const std::string& path,
                                     std::string& place) {
  const auto move_to = [&](const toml::source_region& source) {
    place = fmt::format("{}:{}", path, source.begin.line);
  };
  for (const auto& [key, node] : file) {
    if (key != "column" || !node.is_array_of_tables()) {
      move_to(key.source());
      throw Error("a schema file holds only [[column]] tables");
    }
  }
  if (file.empty()) {
    throw Error("the file declares no column",
                operation("infer_schema") + " prints one to start from");
  }
  std::vector<ColumnSpec> columns;
  std::set<std::string> names;
  for (const toml::node& column : *file["column"].as_array()) {
    ColumnSpec& spec = columns.emplace_back();
    for (const auto& [key, node] : *column.as_table()) {
      move_to(key.source());
      place += fmt::format(": {}", key.str());
      set_key(spec, key.str(), node);
    }
    move_to(column.source());
    detail::check_spec(spec);
    if (!names.insert(spec.name).second) {
      throw Error("there is already a column " + in_quotes(spec.name));
    }
  }
  return columns;
}

std::string line(std::string_view key, const std::string& text) {
  std::ostringstream out;
  out << key << " = "
      << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings) << "\n";
  return out.str();
}

}  // namespace

std::vector<ColumnSpec> read_schema_file(const std::string& path) {
  detail::settings_file(path);
  std::string place = path;
  try {
    return read_columns(toml::parse_file(path), path, place);
  } catch (const toml::parse_error& error) {
    throw Error::usage(printable(error.description()))
        .at(fmt::format("{}:{}", path, error.source().begin.line));
  } catch (const Error& error) {
    throw Error::usage(error.marked()).at(place);
  }
}

std::string schema_file_text(const std::vector<ColumnSpec>& columns) {
  std::string text;
  for (const ColumnSpec& spec : columns) {
    const auto add = [&text](std::string_view key, const std::string& value) {
      text += value.empty() ? "" : line(key, value);
    };
    text += text.empty() ? "[[column]]\n" : "\n[[column]]\n";
    add("name", spec.name);
    add("type", spec.type ? std::string(type_name(*spec.type)) : "");
    text += spec.position ? fmt::format("source = {}\n", *spec.position) : "";
    add("source", spec.position ? "" : spec.source);
    text += spec.width != 0 ? fmt::format("width = {}\n", spec.width) : "";
    add("format", spec.format);
    add("formula", spec.formula);
    text += spec.default_value ? line("default", *spec.default_value) : "";
    text += spec.required ? "required = true\n" : "";
    add("check", spec.check);
  }
  return text;
}

}  // namespace quern
