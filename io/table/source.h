#pragma once

#include "quern/dataset.h"
#include "table/folder.h"

namespace quern::detail {

class Engine;

/// The rows of one version of a table. For the upkeep they have all columns of `whole_schema`.
std::shared_ptr<Source> table_source(Engine& engine, const TableFolder& folder, Manifest manifest,
                                     bool is_for_upkeep);
Dataset table_rows(Engine& engine, const TableFolder& folder, Manifest manifest,
                   bool is_for_upkeep);

}  // namespace quern::detail
