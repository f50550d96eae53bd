#pragma once

#include <memory>

#include "csv/file_set.h"
#include "csv/sample.h"

namespace quern::detail {

class Engine;

/// Delimited files as a Source whose positions are their bytes.
std::shared_ptr<Source> csv_source(Engine& engine, std::unique_ptr<FileSet> files, Sample sample);

}  // namespace quern::detail
