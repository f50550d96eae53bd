#pragma once

#include <span>

#include "formats/parquet/metadata.h"
#include "quern/batch.h"

namespace quern::detail::parquet {

SchemaElement element_for(const Field& field);

/// Appends one column of some rows to `out`: perhaps a dictionary, and one page of data. The
/// result's offsets are in `out`.
ColumnMetadata append_column(std::span<const Batch> pieces, std::size_t column, const Field& field,
                             std::string& out);

}  // namespace quern::detail::parquet
