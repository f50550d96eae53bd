#include "table/key_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/format_value.h"

namespace quern::detail {

std::string key_text(const TableDefinition& definition, const Batch& keys, std::size_t row) {
  std::vector<std::string> parts;
  for (const std::size_t column : definition.order) {
    const Column& values = keys[parts.size()];
    const std::string text =
        values.type() == Type::Text ? in_quotes(values.text(row)) : value_text(values, row);
    parts.push_back(fmt::format("{} = {}", printable(definition.schema[column].name),
                                values.is_null(row) ? "null" : text));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

Error repeated_key(const TableDefinition& definition, const Batch& keys, std::size_t row) {
  return Error("the input has more than one row with the key " + key_text(definition, keys, row),
               "leave all but one out; or, for a new table that allows such rows, use " +
                   setting("sort_by") + " and not " + setting("key"));
}

}  // namespace quern::detail
