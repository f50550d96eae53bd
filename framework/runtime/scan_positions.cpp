// Reads a Source by position. Splits are dealt to ranks in turn, so that a round covers one stretch
// of the input: a bad row is reported soon after all rows before it have been read, and rows that
// arrive sorted are spread over all ranks.

#include <algorithm>

#include "runtime/engine.h"
#include "runtime/split_scan.h"

namespace quern::detail {
namespace {

/// What the ranks tell each other about a split.
struct Outcome {
  std::uint64_t start = nowhere;  // of its first row
  std::uint64_t end = nowhere;
  bool failed = false;
};

class PositionScan {
 public:
  PositionScan(const ScanRun& run, Source& source)
      : run_(run),
        engine_(run.engine),
        cluster_(run.engine.cluster()),
        source_(source),
        placed_(dynamic_cast<PlacedSource*>(&source)),
        guessing_(dynamic_cast<GuessingSource*>(&source)),
        next_row_(run.start().next_row) {}

  void run() {
    const std::uint64_t round =
        cut_splits(run_.consumer.holds_rounds() || run_.rejects() != nullptr) * cluster_.size();
    for (std::uint64_t first = run_.start().next; first < splits_; first += round) {
      const std::uint64_t end = std::min(first + round, splits_);
      if (!read_round(first, end)) {
        return;
      }
      const double fraction = static_cast<double>(end) / static_cast<double>(splits_);
      if (run_.checkpoint != nullptr) {
        run_.checkpoint->offer({split_size_, end, next_row_, fraction});
      }
      engine_.recorder().progress(fraction);
    }
  }

 private:
  // Sets the size of splits, and returns how many a rank takes in a round.
  std::uint64_t cut_splits(bool are_rounds_held) {
    constexpr std::uint64_t most_splits = std::uint64_t{1} << 30;
    const std::uint64_t threads = engine_.most_threads();
    const std::uint64_t per_round = threads * (are_rounds_held ? 8 : 32);
    const std::uint64_t unit = std::max<std::uint64_t>(source_.bytes_per_position(), 1);
    size_ = source_.size();
    if (cluster_.max(size_) != size_) {
      throw Error("the ranks disagree about the size of " + source_.describe());
    }
    std::uint64_t bytes = engine_.settings().split_size;
    if (bytes == 0) {
      const std::uint64_t largest =
          are_rounds_held ? engine_.workspace().round_bytes / per_round : 4 << 20;
      bytes = std::max<std::uint64_t>(
          std::min(size_ / (cluster_.size() * threads * 8) * unit, largest), 64 << 10);
    }
    split_size_ = run_.start().split_size != 0 ? run_.start().split_size
                                               : std::max(bytes / unit, size_ / most_splits + 1);
    splits_ = size_ / split_size_ + (size_ % split_size_ != 0 ? 1 : 0);
    return per_round;
  }

  Split split_at(std::uint64_t index) const {
    const std::uint64_t begin = index * split_size_;
    return {begin, begin + std::min(split_size_, size_ - begin)};
  }

  // Of the splits from `first`, which is rank 0's, up to `end`.
  std::size_t own_count(std::uint64_t first, std::uint64_t end) const {
    return (end - first + cluster_.size() - 1 - cluster_.rank()) / cluster_.size();
  }
  std::uint64_t own_split(std::uint64_t first, std::size_t index) const {
    return first + index * cluster_.size() + cluster_.rank();
  }

  bool read_round(std::uint64_t first, std::uint64_t end) {
    std::vector<std::optional<SplitScan>> scans(own_count(first, end));
    const auto failure =
        engine_.team().try_each(scans.size(), [&](std::size_t index, std::size_t thread) {
          const Task task{own_split(first, index), thread};
          const Split split = split_at(task.split);
          SplitScan& scan = scans[index].emplace(run_, task);
          source_.read(split, scan);
          scan.finish((split.end - split.begin) * source_.bytes_per_position());
        });
    std::vector<Outcome> own;
    std::vector<BadRow> rejected;
    for (std::optional<SplitScan>& scan : scans) {
      own.push_back(
          scan ? Outcome{scan->start(), scan->end(), failure && failure->task == own.size()}
               : Outcome());
      if (scan) {
        std::ranges::move(scan->rejected(), std::back_inserter(rejected));
      }
    }
    const std::uint64_t failed = first_failed(gather_dealt(cluster_, own, end - first), first);
    log_rejects(rejected, failed);
    if (failed == nowhere) {
      return run_.consumer.end_round();
    }
    if (run_.consumer.end_early(failed)) {
      return false;
    }
    const InputError error = run_.share_failure(
        failure && (failed - first) % cluster_.size() == cluster_.rank() ? failure->exception
                                                                         : nullptr);
    throw Error(error.fault.cause, error.fault.hint)
        .at(placed_->locate({&error.position, 1})[0].text());
  }

  std::uint64_t first_failed(const std::vector<Outcome>& outcomes, std::uint64_t split) {
    for (const Outcome& outcome : outcomes) {
      if (guessing_ != nullptr) {
        verify(outcome, split);
      }
      if (outcome.failed) {
        return split;
      }
      ++split;
    }
    return nowhere;
  }

  void log_rejects(const std::vector<BadRow>& own, std::uint64_t last_split) {
    if (run_.rejects() == nullptr) {
      return;
    }
    std::vector<BadRow> rows = run_.gather(own, last_split);
    Bytes bytes;
    for (const BadRow& row : rows) {
      put(bytes, row.position);
    }
    bytes = cluster_.broadcast(std::move(bytes));
    std::vector<std::uint64_t> positions;
    for (WireReader in(bytes); !in.done();) {
      positions.push_back(in.get<std::uint64_t>());
    }
    const std::vector<Place> places = placed_->locate(positions);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i].place = places[i];
    }
    run_.log(rows);
  }

  // A split was read right if it began where the one before it ended.
  void verify(const Outcome& outcome, std::uint64_t split) {
    if (outcome.start == next_row_) {
      next_row_ = outcome.end;
      return;
    }
    if (outcome.start == nowhere && (outcome.failed || next_row_ >= split_at(split).end)) {
      return;
    }
    engine_.recorder().start_phase("find row starts");
    std::vector<std::uint64_t> own(own_count(0, splits_));
    engine_.team().for_each(own.size(), [&](std::size_t index, std::size_t) {
      own[index] = guessing_->survey(split_at(own_split(0, index)));
    });
    if (!guessing_->settle(split_size_, gather_dealt(cluster_, own, splits_))) {
      throw Error("an input changed while it was being read");
    }
    throw StartOver();
  }

  const ScanRun& run_;
  Engine& engine_;
  Cluster& cluster_;
  Source& source_;
  PlacedSource* placed_;
  GuessingSource* guessing_;
  std::uint64_t size_ = 0;
  std::uint64_t split_size_ = 1;
  std::uint64_t splits_ = 0;
  std::uint64_t next_row_;  // where the first row after the verified splits starts
};

}  // namespace

void scan_positions(const ScanRun& run, Source& source) { PositionScan(run, source).run(); }

}  // namespace quern::detail
