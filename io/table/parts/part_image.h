#pragma once

#include "quern/batch.h"

namespace quern::detail {

struct PartLayout {
  std::size_t chunk_rows;
  bool is_by_rows = false;
};

struct PartImage {
  Buffer bytes;
  /// Two rows: the least and the greatest value of each column.
  Batch bounds;
};

/// The HDF5 file that holds `pieces`, which have rows, one after another. Absent columns are left
/// out. Rows, indexes and deletions are all stored so.
PartImage part_image(std::span<const Batch> pieces, const Schema& schema, PartLayout layout);

}  // namespace quern::detail
