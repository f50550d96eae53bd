#pragma once

#include "formats/csv/block.h"
#include "formats/csv/machine.h"
#include "typing/convert.h"

namespace quern::detail {

/// One field of each of some rows of a block.
struct FieldList final : FieldTexts {
  FieldList(const IndexedBlock& in, const Layout& of, const ReadOptions& by)
      : block(in), layout(of), options(by) {}

  Fields plain() const override;
  void decline_texts(const Fields& fields, RowList& declined) const override;
  std::optional<std::string_view> decode(std::size_t row, bool is_text,
                                         std::string& scratch) const override;
  char delimiter() const override { return layout.dialect.delimiter; }
  bool is_null_text(std::string_view text) const;

  const IndexedBlock& block;
  const Layout& layout;
  const ReadOptions& options;
  RowSpan firsts;  ///< the first field of each row in the block
  RowSpan rows;    ///< which of those
  /// Counted from that first. In a layout with stacks it is 0, and `firsts` are the fields.
  std::uint32_t field = 0;
  mutable Buffer storage;  ///< of what `plain` gives
};

}  // namespace quern::detail
