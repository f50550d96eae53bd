// Runs the other programs that a plot needs.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "quern/error.h"

namespace quern::catalog {

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

/// "cannot `action`", and the system's words for errno.
Error system_failure(const std::string& action);

struct ProgramOutput {
  bool has_failed;
  std::string output;
  std::string errors;
};

/// Runs the program on the PATH that `words` name, with no shell. Nothing if there is none.
std::optional<ProgramOutput> run_program(std::vector<std::string> words, std::string_view input);

}  // namespace quern::catalog
