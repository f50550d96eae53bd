#pragma once

#include <map>
#include <mutex>

#include "web/history.h"
#include "web/workspace.h"

namespace quern::web {

/// Starts each import when it is due or asked for, and never twice at once. For many threads.
class Runner {
 public:
  explicit Runner(const Workspace& workspace) : workspace_(workspace) {}

  /// Sees to all that has ended or come due. Call it about every second.
  void tick();
  /// The same for one import, as after its schedule has changed.
  void tend(const std::string& name);

  /// These throw an Error if the import is running; `stop` if it is not.
  Run start(const SavedImport& import, const std::string& person, const std::string& day);
  void stop(const SavedImport& import);
  /// Removes its file and its history.
  void remove(const SavedImport& import);

  /// The latest so many, newest first.
  std::vector<Run> runs_of(const std::string& import, std::size_t most);
  fs::path folder_of(const std::string& import, const Run& run);
  /// When it will next start by itself, if ever.
  std::optional<Seconds> next_of(const SavedImport& import);

 private:
  History& history_of(const std::string& import);
  static void follow(const SavedImport& import, History& history);
  void start_if_due(const SavedImport& import, History& history) const;
  Run begin(const SavedImport& import, History& history, Run run) const;

  const Workspace& workspace_;
  Seconds up_since_ = now();
  std::mutex mutex_;
  std::map<std::string, History> histories_;
};

}  // namespace quern::web
