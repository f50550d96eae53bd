#include "formats/csv/field_map.h"

#include <map>

#include "common/column_names.h"

namespace quern::detail {

FieldMap find_fields(const std::vector<ColumnFormat>& columns, const Layout& layout,
                     const ReadOptions& options) {
  // Without a schema, equal names pair up in order. In one, they are the same source twice.
  std::vector<std::string> sources;
  std::vector<std::size_t> source_of;
  std::map<std::string_view, std::size_t> seen;
  for (const ColumnFormat& column : columns) {
    source_of.push_back(options.schema.empty()
                            ? sources.size()
                            : seen.emplace(column.source, sources.size()).first->second);
    if (source_of.back() == sources.size()) {
      sources.push_back(column.source);
    }
  }
  const FieldMap by_name = match_names(sources, layout.names);
  const bool has_no_names = layout.header.empty() && options.names.empty();
  FieldMap fields;
  for (const ColumnFormat& column : columns) {
    const std::optional<std::uint32_t> named = by_name[source_of[fields.size()]];
    const auto position =
        column.position || named || !has_no_names ? column.position : column.place;
    if (position) {
      fields.push_back(*position < layout.names.size() ? FieldMap::value_type(*position)
                                                       : std::nullopt);
    } else {
      fields.push_back(named);
    }
  }
  return fields;
}

}  // namespace quern::detail
