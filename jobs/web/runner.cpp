#include "web/runner.h"

#include <fmt/format.h>

#include <cstdio>

#include "web/launch.h"
#include "web/spelling.h"

namespace quern::web {
namespace {

using RunState = Run::State;

const Run* running_in(const History& history) {
  const Run* last = history.last_real();
  return last != nullptr && last->state == RunState::Running ? last : nullptr;
}

struct Retry {
  const Run* failed;
  Seconds time;
};

// Of the schedule's latest run, until its next time. A run by hand for that day takes its place,
// unless it fails too.
std::optional<Retry> retry_in(const Schedule& schedule, const History& history) {
  const auto& runs = history.runs();
  const auto last = std::find_if(runs.rbegin(), runs.rend(),
                                 [](const Run& run) { return run.is_real() && run.by.empty(); });
  if (last == runs.rend() || last->attempt > schedule.retries ||
      std::any_of(runs.rbegin(), std::next(last), [&last](const Run& run) {
        return run.is_real() && run.day == last->day &&
               (run.state != RunState::Failed || !run.may_be_retried);
      })) {
    return std::nullopt;
  }
  const std::optional<Seconds> next = schedule.next_after(std::max(last->due, last->ended));
  const Seconds time = last->ended + schedule.retry_delay();
  return next && std::max(time, now()) < *next ? std::optional(Retry{&*last, time}) : std::nullopt;
}

// Each of the latest has a line, so that its day can be run by hand. One more stands for all
// others.
void note_missed(const Schedule& schedule, History& history, Seconds from, Seconds until,
                 Seconds up_since) {
  constexpr std::size_t most_lines = 20;
  const auto why = [up_since](Seconds due) {
    return due < up_since ? "the server was not running" : "it could not be started in time";
  };
  std::deque<Seconds> latest;
  Run earlier{.state = RunState::Missed};
  std::int64_t count = 0;
  for (auto due = schedule.next_after(from); due && *due <= until;
       due = schedule.next_after(*due)) {
    latest.push_back(*due);
    if (latest.size() > most_lines) {
      earlier.due = earlier.started = latest.front();
      latest.pop_front();
      ++count;
    }
  }
  if (count != 0) {
    earlier.day = schedule.day_of(earlier.due);
    earlier.message = fmt::format("{} for this time and {} before it", why(earlier.due), count - 1);
    history.add(earlier);
  }
  for (const Seconds due : latest) {
    Run run{.state = RunState::Missed,
            .due = due,
            .day = schedule.day_of(due),
            .started = due,
            .message = why(due)};
    history.add(run);
  }
}

// Times in a row make one line, or a long run would push all others out of the history.
void note_skipped(const Schedule& schedule, History& history, Seconds due) {
  Run run = history.runs().back();
  if (run.state == RunState::Skipped) {
    run.due = due;
    run.message =
        fmt::format("the run before was still going, at {} times in a row", ++run.attempt);
    history.update(run);
  } else {
    run = {.state = RunState::Skipped,
           .due = due,
           .day = schedule.day_of(due),
           .started = due,
           .message = "the run before was still going"};
    history.add(run);
  }
}

}  // namespace

History& Runner::history_of(const std::string& import) {
  return histories_.try_emplace(import, import).first->second;
}

// It is noted before it starts, so that a server that dies meanwhile does not start it twice.
Run Runner::begin(const SavedImport& import, History& history, Run run) const {
  run.started = now();
  run.table = table_of(import);
  history.add(run);
  try {
    launch(workspace_, import, history.folder_of(run), run);
  } catch (const std::exception& error) {
    run.state = RunState::Failed;
    run.ended = now();
    run.message = page_text(marked_message(error));
    run.may_be_retried = true;
  }
  history.update(run);
  return run;
}

void Runner::follow(const SavedImport& import, History& history) {
  if (const Run* running = running_in(history)) {
    if (Run run = *running; conclude(import, history.folder_of(run), run)) {
      history.update(run);
    } else if (run.stop_asked != 0 && now() > run.stop_asked) {
      urge_to_stop(run, false);
    }
  }
}

// Of times that came while the server was up but held up, as on a laptop that slept, the last is
// run late. So it is after a run for another day, which does not do its work.
void Runner::start_if_due(const SavedImport& import, History& history) const {
  const Schedule& schedule = import.schedule;
  const Seconds moment = now();
  const Seconds seen = history.seen_until(schedule);
  std::optional<Seconds> due;
  for (auto next = schedule.next_after(seen); next && *next <= moment;
       next = schedule.next_after(*next)) {
    due = next;
  }
  const Run* running = running_in(history);
  if (due) {
    const bool was_down = *due < up_since_;
    if (!was_down && running != nullptr && running->day != schedule.day_of(*due)) {
      return;
    }
    const bool is_running = running != nullptr;
    note_missed(schedule, history, seen, was_down ? *due : *due - 1, up_since_);
    if (!was_down && is_running) {
      note_skipped(schedule, history, *due);
    } else if (!was_down) {
      begin(import, history, {.due = *due, .day = schedule.day_of(*due)});
    }
    history.set_seen_until(*due);
  } else if (const std::optional<Retry> retry = retry_in(schedule, history);
             retry && retry->time <= moment && running == nullptr) {
    const Run& failed = *retry->failed;
    begin(import, history, {.due = failed.due, .attempt = failed.attempt + 1, .day = failed.day});
  }
}

void Runner::tend(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (const std::optional<SavedImport> import = workspace_.find(name)) {
    History& history = history_of(name);
    follow(*import, history);
    if (import->fault.empty()) {
      start_if_due(*import, history);
    }
  }
}

void Runner::tick() {
  for (const SavedImport& import : workspace_.imports()) {
    try {
      tend(import.name);
    } catch (const std::exception& error) {
      fmt::print(stderr, "quern: {}: {}\n", import.name, printable(error.what()));
    }
  }
}

Run Runner::start(const SavedImport& import, const std::string& person, const std::string& day) {
  const std::scoped_lock lock(mutex_);
  History& history = history_of(import.name);
  follow(import, history);
  if (running_in(history) != nullptr) {
    throw Error("it is running already");
  }
  return begin(import, history,
               {.by = person, .day = day.empty() ? import.schedule.day_of(now()) : day});
}

void Runner::stop(const SavedImport& import) {
  const std::scoped_lock lock(mutex_);
  History& history = history_of(import.name);
  follow(import, history);
  Run run =
      running_in(history) != nullptr ? *running_in(history) : throw Error("it is not running");
  if (!can_be_stopped(run)) {
    throw Error("an earlier server started it on " + printable(run.host), "stop it there");
  }
  run.stop_asked = now();
  history.update(run);
  urge_to_stop(run, true);
}

void Runner::remove(const SavedImport& import) {
  const std::scoped_lock lock(mutex_);
  History& history = history_of(import.name);
  follow(import, history);
  if (running_in(history) != nullptr) {
    throw Error("it is running", "stop it first");
  }
  Workspace::remove(import.name);
  history.erase();
  histories_.erase(import.name);
}

std::vector<Run> Runner::runs_of(const std::string& import, std::size_t most) {
  const std::scoped_lock lock(mutex_);
  const std::deque<Run>& runs = history_of(import).runs();
  return {runs.rbegin(), runs.rbegin() + static_cast<std::ptrdiff_t>(std::min(most, runs.size()))};
}

fs::path Runner::folder_of(const std::string& import, const Run& run) {
  const std::scoped_lock lock(mutex_);
  return history_of(import).folder_of(run);
}

std::optional<Seconds> Runner::next_of(const SavedImport& import) {
  const std::scoped_lock lock(mutex_);
  if (!import.fault.empty()) {
    return std::nullopt;
  }
  const std::optional<Retry> retry = retry_in(import.schedule, history_of(import.name));
  return retry ? retry->time : import.schedule.next_after(now());
}

}  // namespace quern::web
