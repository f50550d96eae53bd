#pragma once

#include <string>

namespace quern::detail {

/// A file or a folder that is removed when this goes, when the program calls `exit`, or when a
/// signal such as SIGTERM ends it. Signals that the program handles or ignores are left to it.
class TemporaryName {
 public:
  explicit TemporaryName(std::string path);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  const char* c_str() const { return path_.c_str(); }

 private:
  std::string path_;
};

}  // namespace quern::detail
