#pragma once

#include <memory>

#include "csv/file_set.h"
#include "csv/values.h"

namespace quern::detail {

class Engine;

/// Delimited files as a Source whose positions are their bytes.
std::shared_ptr<Source> csv_source(Engine& engine, std::unique_ptr<FileSet> files,
                                   std::vector<ColumnFormat> columns, std::string description);

}  // namespace quern::detail
