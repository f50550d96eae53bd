#pragma once

// What runs/NAME holds of an import: `clock.json`, and a numbered folder for each run.

#include <deque>
#include <string>

#include "web/files.h"
#include "web/schedule.h"

namespace quern::web {

struct Run {
  enum class State : std::uint8_t { Running, Succeeded, Failed, Stopped, Missed, Skipped };

  std::int64_t number = 0;
  State state = State::Running;
  /// The person who asked for it. Empty if the schedule did, for the time `due`.
  std::string by = {};
  Seconds due = 0;
  std::int64_t attempt = 1;
  /// What `today()` gives in it.
  std::string day = {};
  Seconds started = 0;
  Seconds ended = 0;
  std::string message = {};
  bool may_be_retried = false;

  /// What was started, and where.
  std::vector<std::string> command = {};
  std::string host = {};
  int process = 0;
  std::string slurm_name = {};
  Seconds stop_asked = 0;

  /// The folder of its table, and the command's summary.
  std::string table = {};
  Json summary = {};

  /// If not, it only stands for a time that has passed.
  bool is_real() const { return state != State::Missed && state != State::Skipped; }
};

/// Less its command, which names the tables of other imports.
Json json_of(const Run& run);

/// Each change is on the disk when its function returns.
class History {
 public:
  explicit History(const std::string& import);

  /// The latest 200, oldest first.
  const std::deque<Run>& runs() const { return runs_; }
  /// The latest that is real, if any.
  const Run* last_real() const;
  fs::path folder_of(const Run& run) const { return folder_ / std::to_string(run.number); }

  /// Gives it its number.
  void add(Run& run);
  void update(const Run& run);

  /// Up to when the times of `schedule` have been seen to. A new one has none before now.
  Seconds seen_until(const Schedule& schedule);
  void set_seen_until(Seconds moment);

  /// Removes all.
  void erase();

 private:
  fs::path folder_;
  std::deque<Run> runs_;
  std::int64_t last_number_ = 0;
  std::string times_;
  Seconds seen_until_ = 0;
};

}  // namespace quern::web
