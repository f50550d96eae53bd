#pragma once

// The structural index of a block of text: where its fields end.

#include <cstdint>
#include <string_view>

#include "columns/rows.h"
#include "formats/csv/layout.h"

namespace quern::detail {

/// A block is followed by a line feed, and then by at least this many readable bytes.
constexpr std::size_t index_padding = 64;

struct Index {
  /// Field k lies after `bounds()[k]` and before `bounds()[k + 1]`. The first bound is -1, and the
  /// others are the offsets of separators and line ends; of CRLF, the LF.
  const std::uint32_t* bounds() const { return storage.as<std::uint32_t>(); }

  /// Empties it, with room for a block of `bytes`. Returns where the second bound goes.
  std::uint32_t* reset(std::size_t bytes);

  Buffer storage;
  std::size_t fields = 0;  ///< that end in the block
  std::size_t rows = 0;
  /// Where text follows a closing quote.
  RowList spoiled;
  bool ends_in_quotes = false;

  /// What fields may hold, so that a block without it takes a shorter route.
  bool has_returns = false;
  bool has_spaces = false;  ///< next to a separator, a line end or a quote
  bool has_quotes = false;
  bool needs_decoding = false;  ///< beyond dropping a pair of quotes around the field
};

/// Indexes a block that begins at the start of a row.
void build_index(std::string_view block, const Dialect& dialect, Index& index);

/// The plain twin, which follows the Machine. It also takes the blocks that masks cannot: those
/// with stray quotes, escapes or comments.
namespace scalar {
void build_index(std::string_view block, const Dialect& dialect, Index& index);
}

}  // namespace quern::detail
