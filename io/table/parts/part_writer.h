#pragma once

#include "columns/wire.h"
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

/// How many rows a file should have.
std::uint64_t rows_per_file(Engine& engine, const TableDefinition& definition);

/// Writes the file of an index on `rows`, which are all of a part's. For many threads.
StoredFile write_index(Transaction& transaction, const Batch& key, const Batch& rows,
                       const TableIndex& index);

/// Such as `symbol = "KO", date = 2024-05-06`, for a row of the key's columns.
std::string key_text(const TableDefinition& definition, const Batch& keys, std::size_t row);

/// For such a row.
Error repeated_key(const TableDefinition& definition, const Batch& keys, std::size_t row);

void put_file(Bytes& out, const StoredFile& file);
StoredFile get_file(WireReader& in);

}  // namespace quern::detail
