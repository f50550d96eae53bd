// The manifests of a table: a file for each version, which is created only if it does not exist.
#pragma once

#include "cluster/cluster.h"
#include "table/folder.h"

namespace quern::detail {

/// Of the file of a version.
std::string manifest_name(std::uint64_t version);

/// The newest version; version 0 if there is none.
Manifest read_newest(const TableFolder& folder);

/// Rank 0 reads it, and the other ranks take its word. Collective.
Manifest share_newest(Cluster& cluster, const TableFolder& folder);

/// Throws if `manifest` is version 0.
void expect_table(const Manifest& manifest, const TableFolder& folder);

/// Notes that `version` is durable, and empties the one before. It fails in silence, as the table
/// is whole either way. `token` is the caller's own.
void supersede(const TableFolder& folder, std::uint64_t version, const std::string& token);

}  // namespace quern::detail
