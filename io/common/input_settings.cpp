#include "common/input_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "columns/names.h"
#include "quern/error.h"

namespace quern::detail {

Digest digest_of(const ReadOptions& options) {
  Digester digester;
  const auto add = [&](const auto& optional) {
    digester.add(optional.has_value()).add(optional.value_or(std::decay_t<decltype(*optional)>()));
  };
  const auto add_type = [&](const std::optional<StoredType>& type) {
    digester.add(type ? type_name(*type) : "");
  };
  for (const auto& character :
       {options.delimiter, options.quote, options.escape, options.comment, options.decimal}) {
    add(character);
  }
  add(options.header);
  add(options.skip);
  add(options.skip_footer);
  digester.add(options.dialect).add(options.names).add(options.union_columns).add(options.encoding);
  digester.add(options.nulls)
      .add(options.date_formats)
      .add(options.first_year)
      .add(options.relaxed);
  digester.add(options.midnight_is_date).add(options.local_midnight_is_date);
  digester.add(options.date_columns).add(options.time_columns).add(options.exact_columns);
  digester.add(options.rejects.empty()).add(options.max_row_size).add(options.input_format);
  digester.add(options.byte_order).add(options.skip_bytes).add(options.greedy);
  for (const auto& [name, type] : options.types) {
    digester.add(name);
    add_type(type);
  }
  for (const ColumnSpec& spec : options.schema) {
    digester.add(spec.name).add(spec.source).add(spec.format).add(spec.width);
    add_type(spec.type);
    add(spec.position);
    add(spec.default_value);
  }
  std::ostringstream description;
  if (!options.format_file.empty()) {
    description << std::ifstream(options.format_file).rdbuf();
  }
  return digester.add(description.str()).digest();
}

std::optional<StoredType> declared_type(const ReadOptions& options, const std::string& column) {
  const auto spec = std::ranges::find_if(options.schema, [&](const ColumnSpec& each) {
    return each.formula.empty() &&
           equal_ignoring_case(each.source.empty() ? each.name : each.source, column);
  });
  const bool has_spec = spec != options.schema.end();
  for (const auto& [name, type] : options.types) {
    if (equal_ignoring_case(name, has_spec ? spec->name : column)) {
      return type;
    }
  }
  if (has_spec && spec->type) {
    return spec->type;
  }
  return options.types.contains("*") ? std::optional(options.types.at("*")) : std::nullopt;
}

bool must_be_exact(const std::string& column, bool is_declared, const ReadOptions& options) {
  return std::ranges::any_of(options.exact_columns, [&](const std::string& name) {
    return name == "*" ? !is_declared : name == column;
  });
}

Fault rounding_fault(const std::string& column, std::string_view decimal) {
  return {0,
          fmt::format("column {}: {} has more digits than a float keeps", in_quotes(column),
                      in_quotes(decimal)),
          fmt::format("{} rounds it; {} keeps it, for a column of text or a server's DECIMAL",
                      data_setting("type", column + "=float64"),
                      data_setting("type", column + "=text"))};
}

}  // namespace quern::detail
