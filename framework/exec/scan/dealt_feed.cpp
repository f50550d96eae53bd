// Splits are dealt to ranks in turn, so that a round covers one stretch
// of the input: a bad row is reported soon after all rows before it have been read, and rows that
// arrive sorted are spread over all ranks.

#include <algorithm>

#include "exec/scan/split_scan.h"

namespace quern::detail {
namespace {

/// What the ranks tell each other about a split.
struct Outcome {
  std::uint64_t split = 0;
  std::uint64_t start = nowhere;  // of its first row
  std::uint64_t end = nowhere;
  std::uint64_t has_failed = 0;
};

class DealtFeed final : public Feed {
 public:
  DealtFeed(const ScanRun& run, Splits& splits)
      : run_(run),
        job_(run.job),
        cluster_(job_.cluster()),
        splits_(splits),
        shape_(splits.shape()),
        next_(run.start().next),
        next_row_(run.start().next_row) {}

  bool is_over() const override { return next_ >= shape_.count; }

  ScanRound read_round() override {
    const std::uint64_t first = next_;
    next_ =
        std::min(first + shape_.per_thread * job_.most_threads() * cluster_.size(), shape_.count);
    const std::vector<std::uint64_t> own = own_splits(first, next_);
    std::vector<std::optional<SplitScan>> scans(own.size());
    const auto failure =
        job_.team().try_each(own.size(), [&](std::size_t index, std::size_t thread) {
          SplitScan& scan = scans[index].emplace(run_, Task{own[index], thread});
          scan.finish(splits_.read(own[index], scan));
        });
    Bytes outcomes;
    std::vector<BadRow> rejected;
    for (std::size_t i = 0; i < scans.size(); ++i) {
      if (std::optional<SplitScan>& scan = scans[i]) {
        put(outcomes,
            Outcome{own[i], scan->start(), scan->end(), failure && failure->task == i ? 1U : 0U});
        std::ranges::move(scan->rejected(), std::back_inserter(rejected));
      }
    }
    const std::uint64_t failed = first_failed(gather(outcomes));
    log_rejects(rejected, failed);
    return {failed, failure && own[failure->task] == failed ? failure->exception : nullptr};
  }

  std::optional<double> end_round() override {
    const double fraction = static_cast<double>(next_) / static_cast<double>(shape_.count);
    if (job_.checkpoint != nullptr) {
      job_.checkpoint->offer({shape_.size, next_, next_row_, fraction});
    }
    return fraction;
  }

 private:
  std::vector<std::uint64_t> own_splits(std::uint64_t first, std::uint64_t end) const {
    std::vector<std::uint64_t> own;
    for (std::uint64_t split = first; split < end; ++split) {
      if (splits_.owner(split, cluster_.size()) == cluster_.rank()) {
        own.push_back(split);
      }
    }
    return own;
  }

  std::vector<Outcome> gather(const Bytes& own) const {
    std::vector<Outcome> all;
    for (const Bytes& theirs : cluster_.all_gather(own)) {
      for (WireReader in(theirs); !in.done();) {
        all.push_back(in.get<Outcome>());
      }
    }
    std::ranges::sort(all, {}, &Outcome::split);
    return all;
  }

  std::uint64_t first_failed(const std::vector<Outcome>& outcomes) {
    for (const Outcome& outcome : outcomes) {
      if (shape_.guesses_starts) {
        verify(outcome);
      }
      if (outcome.has_failed != 0) {
        return outcome.split;
      }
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
    const std::vector<Place> places = splits_.locate(positions);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i].place = places[i];
    }
    run_.log(rows);
  }

  // A split was read right if it began where the one before it ended.
  void verify(const Outcome& outcome) {
    if (outcome.start == next_row_) {
      next_row_ = outcome.end;
      return;
    }
    const std::uint64_t end = std::min((outcome.split + 1) * shape_.size, run_.source.size());
    if (outcome.start == nowhere && (outcome.has_failed != 0 || next_row_ >= end)) {
      return;
    }
    job_.recorder().start_phase("find row starts");
    const std::vector<std::uint64_t> own = own_splits(0, shape_.count);
    std::vector<std::uint64_t> surveys(own.size());
    job_.team().for_each(own.size(), [&](std::size_t index, std::size_t) {
      surveys[index] = splits_.survey(own[index]);
    });
    if (!splits_.settle(gather_dealt(cluster_, surveys, shape_.count))) {
      throw Error("an input changed while it was being read");
    }
    throw StartOver();
  }

  const ScanRun& run_;
  Job& job_;
  Cluster& cluster_;
  Splits& splits_;
  const Splits::Shape& shape_;
  std::uint64_t next_;      // the first split that has not been read
  std::uint64_t next_row_;  // where the first row after the verified splits starts
};

}  // namespace

std::unique_ptr<Feed> dealt_feed(const ScanRun& run, Splits& splits) {
  return std::make_unique<DealtFeed>(run, splits);
}

}  // namespace quern::detail
