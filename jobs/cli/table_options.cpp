#include "cli/table_options.h"

#include "quern/error.h"
#include "quern/options.h"

namespace quern::cli {
namespace {

TableLayout parse_layout(const std::string& text) {
  if (text != "columns" && text != "rows") {
    throw Error::usage("the layout is columns or rows, not " + in_quotes(text));
  }
  return text == "rows" ? TableLayout::Rows : TableLayout::Columns;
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
              {.name = "sort-by",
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

}  // namespace quern::cli
