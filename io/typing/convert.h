#pragma once

// Turns one column's fields into values. The kernels take the plain fields, and only those that
// they decline go through the lenient parsers.

#include <optional>
#include <string>

#include "columns/fault.h"
#include "kernels/convert.h"
#include "typing/column_format.h"

namespace quern::detail {

/// One field of each of some rows, as a format has found them.
class FieldTexts {
 public:
  virtual ~FieldTexts() = default;

  /// Less what stands around them. Those that need more decoding are no numbers or dates.
  virtual Fields plain() const = 0;
  /// Adds those that are not the text that `plain` shows.
  virtual void decline_texts(const Fields& plain, RowList& declined) const = 0;
  /// Nothing if it is null. The result may lie in `scratch`.
  virtual std::optional<std::string_view> decode(std::size_t row, bool is_text,
                                                 std::string& scratch) const = 0;
  /// As for `mark_index`.
  virtual char delimiter() const = 0;
};

/// A fault's row is an index among the fields, and its retyping is that of `column`. If
/// `may_sample_more`, a value that a better sample might explain asks for one, by Type::Null.
Column convert_fields(const FieldTexts& texts, const ColumnFormat& format, std::size_t column,
                      const ReadOptions& options, bool may_sample_more, Faults& faults);

/// Of a column of instants, the seconds by which their clocks are ahead of UTC. Null where there is
/// no instant.
Column convert_offsets(const FieldTexts& texts, const ColumnFormat& format,
                       const ReadOptions& options);

}  // namespace quern::detail
