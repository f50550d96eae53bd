// Finds the other files in which a dataset keeps its values, where the library would look for
// them. The functions need the library's lock.
#pragma once

#include <optional>
#include <string>

#include "formats/hdf5/linked_files.h"

namespace quern::detail {

/// Adds the raw files of a dataset with external storage. Throws unless they hold all its values.
void add_external_files(hid_t dataset, LinkedFiles& files);

/// The path of the file that a virtual dataset calls `name`, if there is one. `holder` is the path
/// of its own.
std::optional<std::string> find_source_file(hid_t dataset, const std::string& holder,
                                            const std::string& name);

}  // namespace quern::detail
