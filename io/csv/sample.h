#pragma once

#include <string>
#include <vector>

#include "csv/file_set.h"
#include "csv/values.h"

namespace quern::detail {

/// How to read the columns called `names`, from a sample that is spread over all bytes of the input
/// and does not depend on ranks, threads or splits. A column with no value in it has Type::Null.
std::vector<ColumnFormat> infer_formats(const FileSet& files,
                                        const std::vector<std::string>& names);

}  // namespace quern::detail
