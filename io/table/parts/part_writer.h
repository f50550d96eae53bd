#pragma once

#include "quern/dataset.h"
#include "table/commits/transaction.h"

namespace quern::detail {

struct NewLayer {
  std::string writer;
  /// Whether the rows bring their import numbers, which then order them and are stored.
  bool keeps_imports = false;
  /// Hears of each partition before it is written, and may throw.
  std::function<void(const Batch& key)> on_partition = {};
  /// Before each attempt, so that the definition can follow types that have widened.
  std::function<void()> on_start = {};
};

/// Sorts `rows`, which have the whole schema of the transaction's next version, into files, and
/// adds those to that version as a layer of their partitions. Throws if a unique key is there
/// twice in one partition. Collective.
Summary write_layer(Transaction& transaction, const Dataset& rows, const NewLayer& layer);

/// Writes the file of an index on `rows`, which are all of a part's. For many threads.
StoredFile write_index(Transaction& transaction, const Batch& key, const Batch& rows,
                       const TableIndex& index);

}  // namespace quern::detail
