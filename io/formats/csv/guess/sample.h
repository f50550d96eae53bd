#pragma once

#include <vector>

#include "formats/csv/column_format.h"
#include "formats/csv/file_set.h"

namespace quern::detail {

/// Finds each column's type and spelling, from a sample that is spread over all bytes of the input
/// and does not depend on ranks, threads or splits. A column with no value in it has Type::Null.
/// Of streams it sees only the heads, and returns whether that leaves anything unseen.
bool infer_spellings(const FileSet& files, std::vector<ColumnFormat>& columns);

/// The same for streams of these `sizes`, from the sample that their plain twins would give.
void infer_spellings(const FileSet& files, const std::vector<std::uint64_t>& sizes,
                     std::vector<ColumnFormat>& columns);

}  // namespace quern::detail
