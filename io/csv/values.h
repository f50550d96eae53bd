#pragma once

// Turns one column of a block's rows into values. The kernels take the plain fields, and only
// those that they decline go through the lenient parsers.

#include "columns/fault.h"
#include "csv/block.h"
#include "csv/column_format.h"

namespace quern::detail {

/// One field of each of some rows.
struct FieldList {
  const IndexedBlock& block;
  const Layout& layout;
  const ReadOptions& options;
  RowSpan firsts;  ///< the first field of each row in the block
  RowSpan rows;    ///< which of those
  std::uint32_t field;
};

/// A fault's row is an index into `fields.rows`, and its retyping is that of `column`.
Column convert_fields(const FieldList& fields, const ColumnFormat& format, std::size_t column,
                      Faults& faults);

}  // namespace quern::detail
