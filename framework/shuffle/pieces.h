#pragma once

// Work on pieces whose rows are each sorted by the same keys.

#include <functional>
#include <vector>

#include "columns/order.h"
#include "columns/rows.h"

namespace quern::detail {

using Pieces = std::vector<Piece>;

std::size_t rows_in(const Pieces& pieces);
/// It takes the rows of a batch to be alike.
std::size_t bytes_in(std::span<const Piece> pieces);

/// The first pieces, up to the one with which they have so many rows.
template <class Rows>
std::span<const Rows> first_rows_of(std::span<const Rows> pieces, std::size_t least_rows) {
  std::size_t count = 0;
  for (std::size_t rows = 0; count < pieces.size() && rows < least_rows; ++count) {
    rows += pieces[count].count;
  }
  return pieces.first(count);
}

/// Splits off the rows that come before a key.
Piece take_before(Piece& piece, const Batch& key, std::size_t key_row,
                  std::span<const SortKey> keys);

/// How many of `splitters`, which ascend, are not above a row.
std::size_t part_of(const Batch& batch, std::size_t row, const Batch& splitters,
                    const SortKeys& keys);

/// Cuts a piece at the rows of `splitters`, which ascend. Part i has the rows that are below
/// splitter i and not below the one before. Empty parts are left out.
void cut_at(Piece piece, const Batch& splitters, const SortKeys& keys,
            const std::function<void(std::size_t part, Piece rows)>& on_part);

/// All their rows, sorted. There is at least one.
Batch merged(const Pieces& pieces, const SortKeys& keys);

/// The same, but long pieces that follow one another are not copied together. There may be none.
void for_merged(const Pieces& pieces, const SortKeys& keys,
                const std::function<void(const Batch&)>& on_rows);

}  // namespace quern::detail
