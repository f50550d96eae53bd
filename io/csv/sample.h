#pragma once

#include <vector>

#include "csv/column_format.h"
#include "csv/file_set.h"

namespace quern::detail {

/// Finds each column's type and spelling, from a sample that is spread over all bytes of the input
/// and does not depend on ranks, threads or splits. A column with no value in it has Type::Null.
void infer_spellings(const FileSet& files, std::vector<ColumnFormat>& columns);

}  // namespace quern::detail
