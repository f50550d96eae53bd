#pragma once

// The processes that do the server's work. No shell reads their words.

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

#include "web/files.h"

namespace quern::web {

/// Starts a program in a session of its own, so that it outlives the server. Its descriptors from 0
/// up are `handed`, and no others. Throws if there is no such program.
pid_t start_child(std::vector<std::string> words, const std::vector<int>& handed);

bool is_on_path(const std::string& program);

struct Limits {
  std::chrono::seconds time;
  std::size_t lines;
  std::size_t bytes;
};

struct Answer {
  /// Whole lines of its standard output.
  std::string lines;
  std::string errors;
  bool is_cut_short = false;
  bool is_late = false;
  bool has_failed = false;
};

/// Runs a program until it ends or passes a limit. It ends with the server, too.
Answer ask_child(const std::vector<std::string>& words, const Limits& limits);

}  // namespace quern::web
