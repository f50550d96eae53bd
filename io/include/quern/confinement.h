#pragma once

// Keeping jobs that others have described to some folders.

#include <filesystem>
#include <string>
#include <vector>

namespace quern {

/// What jobs may open. A path counts as where its links and `..` lead, and of the folders that hold
/// it the innermost decides.
struct Confinement {
  std::vector<std::string> within = {};
  std::vector<std::string> except = {};
  /// Allows no output but the standard one.
  bool is_read_only = false;

  bool allows(const std::string& path) const;
};

/// Holds the inputs, outputs, tables, schemas and format files of this process's jobs to it, and
/// refuses all databases. It does not bind scripts, scratch files or checkpoints. Call it before
/// any job.
void confine(const Confinement& confinement);

/// Where `path` leads, even if it does not exist yet. Empty if its links go round in a circle.
std::filesystem::path real_path(const std::string& path);

}  // namespace quern
