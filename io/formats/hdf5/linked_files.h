#pragma once

#include <set>
#include <string>
#include <vector>

#include "files/listing.h"
#include "formats/hdf5/library.h"

namespace quern::detail {

/// An HDF5 input's own file, and then those that its links and datasets lead to. All are watched
/// for changes. Its functions need the library's lock.
class LinkedFiles {
 public:
  explicit LinkedFiles(InputFile own) : paths_{own.path}, files_{std::move(own)} {}

  const std::vector<InputFile>& files() const { return files_; }

  /// Adds a file of any format, which must exist.
  void add(const std::string& path);

  /// Adds an HDF5 file, and opens it. Throws if its writer has not closed it.
  Handle open(const std::string& path);

  /// The same for the file that holds an open object, whose path it returns.
  std::string add_holder(hid_t object);

 private:
  std::set<std::string> paths_;
  std::vector<InputFile> files_;
};

}  // namespace quern::detail
