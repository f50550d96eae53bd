#pragma once

#include <string>
#include <vector>

#include "csv/file_set.h"
#include "csv/values.h"

namespace quern::detail {

/// What a sample shows of an input. The sample is spread over all its bytes, and does not depend on
/// ranks, threads or splits.
struct Sample {
  /// Those of all sampled files. A column with no value in the sample has Type::Null.
  std::vector<ColumnFormat> columns;
  /// How the files are laid out, for the summary.
  std::string description;
};

Sample take_sample(const FileSet& files);

}  // namespace quern::detail
