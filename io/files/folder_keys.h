#pragma once

// Folders that are named KEY=VALUE, as Hive spells them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/listing.h"

namespace quern::detail {

struct FolderKey {
  std::string key;
  std::optional<std::string> value;
};

/// Of the folders in a file's path, from the outermost.
std::vector<FolderKey> folder_keys(std::string_view path);

/// The keys of all `files`, each once.
std::vector<std::string> key_names(const std::vector<InputFile>& files);

/// One folder's name, whatever the key and the value hold. It is never hidden.
std::string folder_name(const FolderKey& key);

/// The start of a file's name that stands for this value alone, and is no path and not hidden.
std::string stem_for(const std::optional<std::string>& value);

}  // namespace quern::detail
