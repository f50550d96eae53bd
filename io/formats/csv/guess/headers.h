#pragma once

#include <string>
#include <vector>

#include "connector/host.h"
#include "formats/csv/file_set.h"

namespace quern::detail {

/// What the first lines of all files show.
struct Headers {
  /// The columns of all files that have rows, in the order in which they first occur.
  std::vector<std::string> names;
  /// How the files are laid out, for the summary.
  std::string description;
};

/// Each rank looks at a share of the files. Collective.
Headers read_headers(const FileSet& files, Host& host);

}  // namespace quern::detail
