#pragma once

// Turns one column of a block's rows into values. The kernels take the plain fields, and only
// those that they decline go through the lenient parsers.

#include <string>

#include "columns/fault.h"
#include "columns/wire.h"
#include "csv/block.h"

namespace quern::detail {

/// How a column's text is read.
struct ColumnFormat {
  std::string name;
  Type type = Type::Null;
  /// If not, a value that needs a wider type makes the column widen.
  bool is_declared = false;
  /// Of a text column: the type of most of its sampled values, if that is another.
  Type likely_type = Type::Null;

  void save(Bytes& out) const;
  static ColumnFormat load(WireReader& in);
};

/// One field of each of some rows.
struct FieldList {
  const Block& block;
  const Layout& layout;
  RowSpan firsts;  ///< the first field of each row in the block
  RowSpan rows;    ///< which of those
  std::uint32_t field;
};

/// A fault's row is an index into `fields.rows`, and its retyping is that of `column`.
Column convert_fields(const FieldList& fields, const ColumnFormat& format, std::size_t column,
                      Faults& faults);

}  // namespace quern::detail
