#pragma once

// Turns one column of a block's rows into values. The kernels take the plain fields, and only
// those that they decline go through the lenient parsers.

#include "columns/fault.h"
#include "formats/csv/block.h"
#include "formats/csv/column_format.h"
#include "formats/csv/machine.h"

namespace quern::detail {

/// One field of each of some rows.
struct FieldList {
  const IndexedBlock& block;
  const Layout& layout;
  const ReadOptions& options;
  RowSpan firsts;  ///< the first field of each row in the block
  RowSpan rows;    ///< which of those
  /// Counted from that first. In a layout with stacks it is 0, and `firsts` are the fields.
  std::uint32_t field;

  Decoded decode(std::size_t i, std::string& scratch) const {
    return decode_field(block.raw(Line{firsts[rows[i]] + field, 1}), layout.dialect, scratch);
  }
};

/// A fault's row is an index into `fields.rows`, and its retyping is that of `column`. If
/// `may_sample_more`, a value that a better sample might explain asks for one, by Type::Null.
Column convert_fields(const FieldList& fields, const ColumnFormat& format, std::size_t column,
                      bool may_sample_more, Faults& faults);

/// Of a column of instants, the seconds by which their clocks are ahead of UTC. Null where there is
/// no instant.
Column convert_offsets(const FieldList& fields, const ColumnFormat& format);

}  // namespace quern::detail
