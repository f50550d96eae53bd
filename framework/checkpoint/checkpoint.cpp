#include "checkpoint/checkpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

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
    state_ = SavedState::of(saved);
  }
}

void Checkpoint::expect_equal(const std::string& saved, const std::string& given) const {
  if (state_.bookmark.split_size != 0 && saved != given) {
    throw Error(fmt::format("the inputs or options have changed since the checkpoint in {}{}{}",
                            printable(folder_.path()), line_only_in(saved, given, "then"),
                            line_only_in(given, saved, "now")),
                "run the job as it was, or remove that folder to start afresh");
  }
}

void Checkpoint::start_job(const std::string& identity) {
  const std::string whole = cluster_.broadcast(options_.job + "\n" + identity);
  if (state_.is_done && state_.identity != whole) {
    state_ = {};
  }
  expect_equal(state_.identity, whole);
  state_.identity = whole;
  if (state_.bookmark.split_size != 0 && !state_.is_done && options_.on_resume) {
    options_.on_resume(state_.bookmark.fraction);
  }
}

void Checkpoint::start_attempt() {
  savers_.clear();
  files_ = {};
  new_pieces_.clear();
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
    state_ = {state_.identity, state_.saves, state_.retypings};
  }
  state_.target = target;
  state_.receipt = receipt;
  if (state_.bookmark.split_size != 0 && cluster_.rank() == 0) {
    folder_.write_state(state_);
  }
  cluster_.barrier();
}

// What is on disk stays whole until the next save takes its place.
void Checkpoint::start_over(const Retyping& retyping) {
  state_ = {state_.identity, state_.saves, state_.retypings};
  state_.retypings.push_back(retyping);
}

void Checkpoint::finish() {
  cluster_.barrier();
  state_.pieces.clear();
  state_.merged_below = Batch();
  state_.is_done = true;
  if (cluster_.rank() == 0) {
    state_.receipt.empty() ? folder_.remove_state() : folder_.write_state(state_);
  }
  status_.rank = cluster_.rank();
  status_.phase = "done";
  status_.fraction = 1;
  folder_.report(status_);
}

bool Checkpoint::has(SavedKind kind) const {
  return std::ranges::count(state_.pieces, kind, &SavedPiece::kind) != 0;
}

void Checkpoint::restore(SavedKind kind, const Restore& use) const {
  std::vector<SavedPiece> own;
  for (std::size_t turn = 0; const SavedPiece& piece : state_.pieces) {
    if (piece.kind == kind && turn++ % cluster_.size() == cluster_.rank()) {
      own.push_back(piece);
    }
  }
  team_.for_each(own.size(), [&](std::size_t i, std::size_t thread) {
    if (const int signal = StopSignals::received()) {
      throw stopped(signal);
    }
    use(folder_.read(own[i]), thread);
  });
}

void Checkpoint::replay(SavedKind kind, const Restore& use) const {
  for (const SavedPiece& piece : state_.pieces) {
    if (piece.kind == kind) {
      use(folder_.read(piece), 0);
    }
  }
}

void Checkpoint::put(SavedKind kind, std::string_view bytes) {
  const Bytes packed = pack(bytes);
  SavedPiece piece{0, packed.size(), state_.saves, static_cast<std::uint32_t>(cluster_.rank()),
                   kind};
  OpenFile& file = files_[is_lasting(kind) ? 1 : 0];
  {
    const std::scoped_lock lock(mutex_);
    if (!file.descriptor.is_open()) {
      file.descriptor = folder_.create(piece);
    }
    piece.offset = std::exchange(file.end, file.end + piece.size);
    new_pieces_.push_back(piece);
  }
  folder_.write(file.descriptor, piece, packed);
}

bool Checkpoint::is_due() {
  return cluster_.max(StopSignals::received() != 0 || Clock::now() >= next_save_ ? 1 : 0) != 0;
}

void Checkpoint::list_new_pieces() {
  for (const OpenFile& file : std::exchange(files_, {})) {
    if (file.descriptor.is_open()) {
      folder_.sync(file.descriptor);
    }
  }
  Bytes own;
  for (const SavedPiece& piece : std::exchange(new_pieces_, {})) {
    detail::put(own, piece);
  }
  const std::vector<Bytes> by_rank = cluster_.all_gather(own);
  std::erase_if(state_.pieces, [](const SavedPiece& piece) { return !is_lasting(piece.kind); });
  for (const Bytes& theirs : by_rank) {
    for (WireReader in(theirs); !in.done();) {
      state_.pieces.push_back(in.get<SavedPiece>());
    }
  }
}

void Checkpoint::save(const Bookmark& bookmark, Batch merged_below) {
  const Clock::time_point start = Clock::now();
  std::for_each(savers_.rbegin(), savers_.rend(), [](const auto& saver) { saver(); });
  list_new_pieces();
  ++state_.saves;
  state_.bookmark = bookmark;
  if (merged_below.rows() != 0) {
    state_.merged_below = std::move(merged_below);
  }
  if (cluster_.rank() == 0) {
    folder_.write_state(state_);
  }
  if (const std::uint64_t signal = cluster_.max(static_cast<unsigned>(StopSignals::received()))) {
    throw stopped(static_cast<int>(signal));
  }
  const Clock::time_point end = Clock::now();
  next_save_ = end + (options_.every ? *options_.every
                                     : std::clamp<Clock::duration>(30 * (end - start), 1s, 10min));
}

void Checkpoint::offer(const Bookmark& bookmark) {
  if (bookmark.fraction == 1 || is_due()) {
    save(bookmark);
  }
}

Error Checkpoint::stopped(int signal) const {
  return Error(fmt::format("stopped by {}, with {:.0f}% of the input saved in {}",
                           signal == SIGUSR1 ? "SIGUSR1" : "SIGTERM",
                           std::floor(100 * state_.bookmark.fraction), printable(folder_.path())),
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
  if (const int signal = StopSignals::received()) {
    stop_by_ = stop_by_.value_or(now + 5s);
    if (savers_.empty() || now >= *stop_by_) {
      throw stopped(signal);
    }
  }
}

}  // namespace quern::detail
