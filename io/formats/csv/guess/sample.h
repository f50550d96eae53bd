#pragma once

#include <vector>

#include "formats/csv/file_set.h"
#include "typing/column_format.h"

namespace quern::detail {

/// Finds each column's type and spelling, from a sample.
/// Of streams it sees only the heads, and returns whether that leaves anything unseen.
bool infer_spellings(const FileSet& files, std::vector<ColumnFormat>& columns);

/// The same for streams of these `sizes`, from the sample that their plain twins would give.
void infer_spellings(const FileSet& files, const std::vector<std::uint64_t>& sizes,
                     std::vector<ColumnFormat>& columns);

}  // namespace quern::detail
