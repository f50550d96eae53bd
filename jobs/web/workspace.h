#pragma once

// The server's folder, which is also its current one and that of its children:
//
//   imports/NAME.toml    saved jobs
//   runs/NAME/           each one's history
//   runs/.tables         the tables that runs have written to
//   people/NAME.json     groups, and the hash of a token
//   data/                for inputs and tables

#include <map>
#include <mutex>
#include <optional>

#include "quern/confinement.h"
#include "web/saved_import.h"

namespace quern::web {

constexpr const char* imports_folder = "imports";
constexpr const char* runs_folder = "runs";
constexpr const char* people_folder = "people";
constexpr const char* data_folder = "data";
/// For previews and queries. No import has a name that begins with a dot.
constexpr const char* trials_folder = "runs/.trials";

/// Throws unless a server has made one there.
void expect_workspace(const fs::path& folder);

/// For many threads.
class Workspace {
 public:
  /// Makes it if need be, and enters it. Throws if another server has it.
  explicit Workspace(const ServeOptions& options);

  /// The command that children run.
  const std::string& program() const { return program_; }
  /// The folders that it was given, less its own.
  const Confinement& reach() const { return reach_; }
  /// The same, less the tables that other imports have or had, which other people may be in charge
  /// of.
  Confinement reach_of(const SavedImport& import) const;
  /// Keeps its table from other imports, even after its file has changed or gone.
  void remember_table(const SavedImport& import) const;

  /// By name, as their files are now.
  std::vector<SavedImport> imports() const;
  std::optional<SavedImport> find(const std::string& name) const;
  static void save(const SavedImport& import);
  static void remove(const std::string& name);

  /// What keeps `person` from saving it.
  std::vector<Problem> problems(const SavedImport& import, const Person& person) const;

 private:
  std::vector<Problem> problems_of_target(const SavedImport& import, const Person& person) const;

  std::string program_;
  Confinement reach_;
  std::optional<FileHandle> lock_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, SavedImport> parsed_;
};

/// The flags that hold a child to it.
Texts flags_of(const Confinement& confinement);

/// Where its table lies; empty if it names none.
fs::path table_of(const SavedImport& import);

}  // namespace quern::web
