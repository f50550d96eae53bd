#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connector/host.h"
#include "files/temporary_name.h"

namespace quern::detail {

/// A folder of KEY=VALUE folders, which all ranks fill under another name. It appears whole or not
/// at all. The calls and their order are a Destination's.
class OutputFolder {
 public:
  /// Unless it `may_replace`, nothing may be at `path`. If it may, it refuses a folder that holds
  /// anything but such folders, or a file for which `is_input` is true. Collective.
  OutputFolder(Host& host, const std::string& path, bool may_replace,
               const std::function<bool(const std::string& path)>& is_input);

  void start();
  /// `name` is a path within it, of a new file unless it `appends`. For many threads.
  void write(const std::string& name, std::string_view bytes, bool appends = false) const;
  void flush() const;
  void commit();

 private:
  void check(bool succeeded, std::string_view what) const;

  Host& host_;
  std::string name_;
  bool may_replace_;
  std::string path_;  // absolute, and no link
  std::unique_ptr<TemporaryName> draft_;
};

}  // namespace quern::detail
