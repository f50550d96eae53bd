#include "catalog/table_options.h"

#include "quern/clock.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::catalog {
namespace {

TableLayout parse_layout(const std::string& text) {
  if (text != "columns" && text != "rows") {
    throw Error::usage("the layout is columns or rows, not " + in_quotes(text));
  }
  return text == "rows" ? TableLayout::Rows : TableLayout::Columns;
}

std::chrono::seconds parse_keep(const std::string& text) {
  const std::optional<Period> period = parse_period(text == "0" ? "0s" : text, 0);
  if (!period || period->months != 0) {
    throw Error::usage(in_quotes(text) + " is not a span of time",
                       "write it like 0s, 30m, 12h or 7d");
  }
  return std::chrono::ceil<std::chrono::seconds>(std::chrono::nanoseconds(period->nanos));
}

}  // namespace

OptionGroup arrangement_options(TableOptions& options) {
  return {"A new table",
          {
              {.name = "partition",
               .value_name = "KIND:EXPR[:ARG]",
               .help = "Up to three levels, such as value:year(date), range:close:0,10,100, "
                       "list:venue:A|B,C, hash:symbol:8 or balanced:symbol:8",
               .set = append(options.partitions),
               .repeats = true},
              {.name = "sort_by",
               .value_name = "A,B,...",
               .help = "The columns that order a partition's rows",
               .set = append_list(options.sort_by),
               .repeats = true},
              {.name = "key",
               .value_name = "A,B,...",
               .help = "The same, and no two rows may be equal in them",
               .set = append_list(options.key),
               .repeats = true},
              {"layout", "columns|rows", "Columns for scans, rows for look-ups. Default: columns",
               [&](const std::string& text) { options.layout = parse_layout(text); }},
          }};
}

OptionGroup compaction_options(CompactOptions& options) {
  return {"Old files",
          {{"keep", "SPAN",
            "How long they stay for running jobs, which fail if they go sooner. Default: 48h",
            [&](const std::string& text) { options.keep = parse_keep(text); }}}};
}

Schema schema_of(const std::vector<ColumnSpec>& specs) {
  Schema schema;
  for (const ColumnSpec& spec : specs) {
    const StoredType type = spec.type.value_or(Type::Null);
    schema.push_back({spec.name, type.type, false, type.bits});
  }
  return schema;
}

TableInfo info_of(Context& context, const std::string& folder) {
  const std::optional<TableInfo> table = table_info(context, folder);
  return table ? *table
               : throw Error("there is no table here", operation("import_into") + " makes one")
                     .at(printable(folder));
}

}  // namespace quern::catalog
