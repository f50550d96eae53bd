#pragma once

#include <string>
#include <vector>

#include "quern/dataset.h"

namespace quern::detail {

struct NamedRows {
  std::string name;
  Dataset rows;
};

/// The columns that some input has as text, and that do not stand for numbers or dates there.
std::vector<std::string> text_columns(const std::vector<NamedRows>& inputs);

/// The rows of inputs of several formats, one after another. Columns are matched by name, as those
/// of files are. One that an input lacks, unless it `may_lack` it, or whose types do not go
/// together, is an error only where it is used.
Dataset unite(const std::vector<NamedRows>& inputs, bool may_lack);

}  // namespace quern::detail
