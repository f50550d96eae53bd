#include "web/history.h"

#include <algorithm>

#include "web/workspace.h"

namespace quern::web {

// NOLINTNEXTLINE: the macro's own code
NLOHMANN_JSON_SERIALIZE_ENUM(Run::State, {{Run::State::Failed, "failed"},
                                          {Run::State::Running, "running"},
                                          {Run::State::Succeeded, "succeeded"},
                                          {Run::State::Stopped, "stopped"},
                                          {Run::State::Missed, "missed"},
                                          {Run::State::Skipped, "skipped"}})
// NOLINTNEXTLINE: likewise
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Run, number, state, by, due, attempt, day, started,
                                                ended, message, may_be_retried, command, host,
                                                process, slurm_name, stop_asked, table, summary)

Json json_of(const Run& run) {
  Json shown = run;
  shown.erase("command");
  return shown;
}

History::History(const std::string& import) : folder_(fs::path(runs_folder) / import) {
  fs::create_directories(folder_);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    last_number_ = std::max<std::int64_t>(
        last_number_, std::strtoll(entry.path().filename().c_str(), nullptr, 10));
    if (const Json saved = read_json(entry.path() / "run.json"); saved.is_object()) {
      runs_.push_back(saved);
    }
  }
  std::ranges::sort(runs_, {}, &Run::number);
  if (const Json clock = read_json(folder_ / "clock.json"); clock.is_object()) {
    times_ = clock.value("times", "");
    seen_until_ = clock.value("seen_until", Seconds{0});
  }
  // The server may have ended between noting a run and noting its time.
  for (const Run& run : runs_) {
    seen_until_ = std::max(seen_until_, run.due);
  }
}

const Run* History::last_real() const {
  const auto found =
      std::find_if(runs_.rbegin(), runs_.rend(), [](const Run& run) { return run.is_real(); });
  return found != runs_.rend() ? &*found : nullptr;
}

void History::add(Run& run) {
  constexpr std::size_t most = 200;
  run.number = ++last_number_;
  fs::create_directories(folder_of(run));
  write_file(folder_of(run) / "run.json", json_text(run));
  runs_.push_back(run);
  while (runs_.size() > most && &runs_.front() != last_real()) {
    std::error_code ignored;
    fs::remove_all(folder_of(runs_.front()), ignored);
    runs_.pop_front();
  }
}

void History::update(const Run& run) {
  write_file(folder_of(run) / "run.json", json_text(run));
  *std::ranges::find(runs_, run.number, &Run::number) = run;
}

Seconds History::seen_until(const Schedule& schedule) {
  if (times_ != schedule.times_text()) {
    times_ = schedule.times_text();
    set_seen_until(now());
  }
  return seen_until_;
}

void History::set_seen_until(Seconds moment) {
  seen_until_ = moment;
  write_file(folder_ / "clock.json", json_text({{"times", times_}, {"seen_until", moment}}));
}

void History::erase() { fs::remove_all(folder_); }

}  // namespace quern::web
