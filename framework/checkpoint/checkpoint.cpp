#include "checkpoint/checkpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "checkpoint/ledger.h"
#include "cluster/machine.h"

namespace quern::detail {
namespace {

using namespace std::chrono_literals;

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

// The first line of `text` that `other` lacks, for a message.
std::string line_only_in(std::string_view text, std::string_view other, std::string_view label) {
  constexpr std::size_t longest = 200;
  const std::vector<std::string_view> theirs = lines_of(other);
  const std::set<std::string_view> known(theirs.begin(), theirs.end());
  for (const std::string_view line : lines_of(text)) {
    if (!known.contains(line)) {
      return fmt::format("\n  only {}: {}", label, printable(line.substr(0, longest)));
    }
  }
  return "";
}

}  // namespace

Checkpoint::Checkpoint(Cluster& cluster, Team& team, CheckpointOptions options)
    : cluster_(cluster), team_(team), options_(std::move(options)), folder_(options_.folder) {
  if (options_.folder.empty()) {
    throw Error::usage("a checkpoint needs a folder");
  }
  if (cluster_.rank() == 0) {
    folder_.take();
  }
  const Bytes saved = cluster_.broadcast(cluster_.rank() == 0 ? folder_.read_state() : Bytes());
  try {
    folder_.is_taken();
  } catch (const Error&) {
    throw Error(fmt::format("rank {} on {} does not see the folder {}", cluster_.rank(),
                            host_name(), printable(folder_.path())),
                "a checkpoint needs a file system that all ranks share");
  }
  if (!saved.empty()) {
    state_ = last_save_ = SavedState::of(saved);
  }
}

void Checkpoint::expect_equal(const std::string& saved, const std::string& given) const {
  if (is_resumed() && saved != given) {
    throw Error(fmt::format("the inputs or options have changed since the checkpoint in {}{}{}",
                            printable(folder_.path()), line_only_in(saved, given, "then"),
                            line_only_in(given, saved, "now")),
                "run the job as it was, or remove that folder to start afresh");
  }
}

void Checkpoint::start_job(const std::string& identity) {
  const std::string whole = cluster_.broadcast(options_.job + "\n" + identity);
  if (!is_resumed() && state_.identity != whole) {
    state_ = last_save_ = {};
  }
  expect_equal(state_.identity, whole);
  if (state_.may_have_committed) {
    throw Error("an earlier run was stopped as it ended, and may have written its output",
                "see whether it did; to run the job again, remove " + printable(folder_.path()));
  }
  state_.identity = last_save_.identity = whole;
  if (is_resumed() && options_.on_resume) {
    options_.on_resume(state_.fraction);
  }
}

void Checkpoint::start_attempt(std::size_t scans) {
  state_ = last_save_;
  scans_ = scans;
  next_save_ = Clock::now() + options_.every.value_or(1s);
}

void Checkpoint::expect_target(const std::string& target, bool has_receipt,
                               const std::string& receipt) {
  was_done_ = has_receipt;
  if (was_done_) {
    throw Error("an earlier run has finished the job");
  }
  expect_equal(state_.target, target);
  if (state_.is_done) {  // The target has been put back as it was.
    state_.is_done = false;
    last_save_ = {state_.identity, state_.saves, state_.retypings};
  }
  state_.target = last_save_.target = target;
  state_.receipt = last_save_.receipt = receipt;
  if (cluster_.rank() == 0) {
    folder_.write_state(last_save_);
  }
  cluster_.barrier();
}

// What is on disk stays whole until the next save takes its place.
void Checkpoint::start_over(const SourceRetyping& retyping) {
  last_save_ = {state_.identity, state_.saves, state_.retypings};
  last_save_.retypings.push_back(retyping);
}

void Checkpoint::commit_once(const std::function<void()>& commit) {
  const auto note = [this](bool may_have_committed) {
    last_save_.may_have_committed = may_have_committed;
    folder_.write_state(last_save_);
  };
  note(true);
  try {
    commit();
  } catch (const Error&) {
    note(false);
    throw;
  }
}

void Checkpoint::finish() {
  cluster_.barrier();
  state_.ledgers.clear();
  state_.scans = 0;
  state_.fraction = 0;
  state_.is_done = true;
  if (cluster_.rank() == 0) {
    state_.receipt.empty() ? folder_.remove_state() : folder_.write_state(state_);
  }
  status_.rank = cluster_.rank();
  status_.phase = "done";
  status_.fraction = 1;
  folder_.report(status_);
}

void Checkpoint::note_scan(double fraction) {
  state_.fraction =
      std::min((static_cast<double>(state_.scans) + fraction) / static_cast<double>(scans_), 1.0);
}

void Checkpoint::end_scan() {
  note_scan(1);
  ++state_.scans;
}

void Checkpoint::heed_signal() const {
  if (const int signal = StopSignals::received()) {
    throw stopped(signal);
  }
}

bool Checkpoint::is_due() {
  return cluster_.max(StopSignals::received() != 0 || Clock::now() >= next_save_ ? 1 : 0) != 0;
}

// Most pieces are written once, however often the job saves. Only the rest is a reason to wait.
void Checkpoint::save() {
  Clock::duration repeated{};
  for (std::size_t i = open_.size(); i-- > 0;) {
    Ledger& ledger = *open_[i];
    const Clock::time_point start = Clock::now();
    if (ledger.saver_) {
      ledger.saver_();
    }
    ledger.list_new_pieces();
    repeated += ledger.writes_anew_ ? Clock::now() - start : Clock::duration();
  }
  ++state_.saves;
  const Clock::time_point start = Clock::now();
  if (cluster_.rank() == 0) {
    folder_.write_state(state_);
  }
  last_save_ = state_;
  if (const std::uint64_t signal = cluster_.max(static_cast<unsigned>(StopSignals::received()))) {
    throw stopped(static_cast<int>(signal));
  }
  const Clock::time_point end = Clock::now();
  // One stall of the disk must not leave a long stretch of work unsaved.
  const Clock::duration cost = repeated + (end - start);
  const Clock::duration usual = std::max((end - start_) / 25, 25 * std::min(cost, last_cost_));
  last_cost_ = cost;
  next_save_ =
      end + (options_.every ? *options_.every : std::clamp<Clock::duration>(usual, 1s, 10min));
}

Error Checkpoint::stopped(int signal) const {
  return Error(fmt::format("stopped by {}, with {:.0f}% of the input saved in {}",
                           signal == SIGUSR1 ? "SIGUSR1" : "SIGTERM",
                           std::floor(100 * last_save_.fraction), printable(folder_.path())),
               "run the same job again to do the rest");
}

void Checkpoint::report(RankStatus status) {
  const Clock::time_point now = Clock::now();
  const bool is_news = now >= next_report_ || status.phase != status_.phase;
  status_ = std::move(status);
  if (is_news) {
    folder_.report(status_);
    next_report_ = now + 1s * (1 + cluster_.size() / 32);  // to spare the file server
  }
  open_.empty() ? heed_signal() : expect_time_left();
}

void Checkpoint::expect_time_left() {
  if (const int signal = StopSignals::received()) {
    const std::scoped_lock lock(stopping_);
    stop_by_ = stop_by_.value_or(Clock::now() + 5s);
    if (Clock::now() >= *stop_by_) {
      throw stopped(signal);
    }
  }
}

}  // namespace quern::detail
