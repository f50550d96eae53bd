#pragma once

#include "cluster/cluster.h"
#include "table/parts/open_part.h"

namespace quern::detail {

/// The chunks that a scan has to read, in the order of the manifest.
struct ChunkList {
  struct Chunk {
    std::uint32_t part;
    std::uint32_t number;  ///< in its part
    std::uint32_t rows;    ///< at most
    std::uint32_t keys;    ///< its row in `first` and `last`, if it has one
  };

  std::vector<Chunk> chunks;
  /// The keys that begin and end the chunks that are cut by key or merged.
  Batch first;
  Batch last;
  /// For each partition, whether layers have to be merged.
  std::vector<bool> merges;

  /// How many parts are read through each index.
  std::vector<std::uint64_t> index_uses;
};

/// Opens only the files whose chunks it may skip or must know the keys of. Collective.
ChunkList list_chunks(Engine& engine, OpenParts& parts, Cluster& cluster);

}  // namespace quern::detail
