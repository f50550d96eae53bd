#pragma once

#include "plan/steps.h"

namespace quern::detail {

/// A command that speaks the protocol of Hadoop Streaming.
struct StreamScript {
  /// Rows have either a whole line, or its key and then the rest, with the tab.
  enum class Rows : std::uint8_t { Lines, CheckedLines, Keyed };

  std::string role;  ///< such as "mapper"
  std::string command;
  /// If not, its rows have a line and the path of that line's file.
  bool takes_keys;
  Rows gives;

  /// Such as "the mapper 'cat'".
  std::string name() const;
  /// A line for each file that the command names.
  std::string fingerprint() const;
  Schema schema() const;
};

/// It starts a process for each file that it meets. The script must outlive it.
std::unique_ptr<Conduit> run_script(const StreamScript& script, Conduit::Output output);

}  // namespace quern::detail
