#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "columns/descriptor.h"
#include "files/file_watch.h"
#include "table/commits/manifest.h"

namespace quern::detail {

/// The folder of a table. Names are paths within it. What it creates follows the umask, and gets
/// the folder's group if the user is in that.
class TableFolder {
 public:
  /// The folder of the manifests, which marks a table.
  static constexpr std::string_view manifests = "_manifest";

  explicit TableFolder(std::string path);

  const std::string& path() const { return path_; }
  std::string path_of(std::string_view name) const;
  bool has_manifests() const;

  /// Makes this folder and that of the manifests. Throws if it holds something else than a table.
  void create();
  /// Undoes that, as far as the folders are empty.
  void remove_if_unused() const;

  /// A new, empty file, and the folders above it.
  Descriptor create_file(const std::string& name) const;
  /// Fills `file`, which is empty, and syncs it.
  void fill(const Descriptor& file, const std::string& name, std::string_view bytes) const;
  /// Both. The name is durable only after `sync_names`.
  StoredFile write(const std::string& name, std::string_view bytes) const;

  /// Syncs the folders above these files, up to this one.
  void sync_names(const std::vector<std::string>& names) const;

  /// Nothing if there is no such file.
  std::optional<std::string> read(const std::string& name) const;

  /// Throws unless the file is there and has its size.
  void expect(const StoredFile& file) const;
  /// The same, and checks its checksum.
  void verify(const StoredFile& file) const;
  /// Throws unless the open file is the one that the manifest lists, and returns its state. With no
  /// seal to tell by, it reads the whole file, once. For many threads.
  FileState identify(const StoredFile& file, int descriptor) const;

 private:
  struct Verified;

  void take_group(const Descriptor& file) const;
  void make_folders_above(const std::string& name) const;

  std::string path_;
  bool is_new_ = false;
  std::shared_ptr<Verified> verified_;
};

}  // namespace quern::detail
