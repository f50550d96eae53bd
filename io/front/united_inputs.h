#pragma once

#include <string>
#include <vector>

#include "quern/dataset.h"

namespace quern::detail {

struct NamedRows {
  std::string name;
  Dataset rows;
};

/// The rows of inputs of several formats, one after another. Columns are matched by name, as those
/// of files are. One that an input lacks, unless it `may_lack` it, or whose types do not go
/// together, is an error only where it is used.
Dataset unite(const std::vector<NamedRows>& inputs, bool may_lack);

}  // namespace quern::detail
