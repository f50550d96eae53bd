#pragma once

#include "formats/csv/layout.h"
#include "typing/column_format.h"

namespace quern::detail {

/// For each column, its place among a layout's names, if the file has it.
using FieldMap = std::vector<std::optional<std::uint32_t>>;
FieldMap find_fields(const std::vector<ColumnFormat>& columns, const Layout& layout,
                     const ReadOptions& options);

}  // namespace quern::detail
