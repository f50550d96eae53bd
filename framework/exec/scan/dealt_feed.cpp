// A round covers one part of the input, so a bad row is reported soon after all rows before it have
// been read. Its splits are dealt to the ranks in stretches, and a rank that runs out then takes
// some of another's.

#include <algorithm>
#include <mutex>
#include <utility>

#include "cluster/backlog.h"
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

/// What rank 0 makes of those of a round.
struct Verdict {
  std::uint64_t next_row = 0;  // where the first row after the verified splits starts
  std::uint64_t failed = nowhere;
  std::uint64_t has_guessed_wrong = 0;
  std::uint64_t stretch = no_limit;  // for the next round
  double seconds = 0;                // that the round took
};

/// What a rank has done in a round.
struct RoundShare {
  Bytes outcomes;
  std::vector<BadRow> rejected;
  ScanRound first_failure;
};

class DealtFeed final : public Feed {
 public:
  DealtFeed(const ScanRun& run, Splits& splits, Ledger& ledger)
      : run_(run),
        job_(run.job),
        cluster_(job_.cluster()),
        splits_(splits),
        shape_(splits.shape()),
        meter_(cluster_),
        stretch_(first_stretch()) {
    if (WireReader in(ledger.mark()); !in.done()) {
      std::tie(std::ignore, next_, next_row_) = std::tuple_cat(in.get<Mark>());
    }
    ledger.on_save([this, &ledger] {
      Bytes mark;
      put(mark, Mark{shape_.size, next_, next_row_});
      ledger.set_mark(std::move(mark));
    });
  }

  bool is_over() const override { return next_ >= shape_.count; }

  ScanRound read_round() override {
    const std::uint64_t per_rank = length_ * shape_.per_thread * job_.most_threads();
    const std::uint64_t first =
        std::exchange(next_, std::min(next_ + per_rank * cluster_.size(), shape_.count));
    RoundShare share;
    const Verdict verdict = read_and_verify(first, per_rank, share);
    if (verdict.has_guessed_wrong != 0) {
      find_row_starts();
    }
    next_row_ = verdict.next_row;
    stretch_ = verdict.stretch;
    fit_length(verdict.seconds);
    meter_.add(share.outcomes.size());
    log_rejects(share.rejected, verdict.failed);
    return share.first_failure.failed == verdict.failed ? share.first_failure
                                                        : ScanRound{verdict.failed};
  }

  std::optional<double> end_round() override {
    const double fraction = static_cast<double>(next_) / static_cast<double>(shape_.count);
    if (job_.checkpoint != nullptr && !is_over()) {
      job_.checkpoint->note_scan(fraction);
      job_.offer_save();
    }
    return fraction;
  }

 private:
  using Mark = std::array<std::uint64_t, 3>;

  std::vector<std::uint64_t> own_splits(std::uint64_t first, std::uint64_t end) const {
    std::vector<std::uint64_t> own;
    if (!shape_.is_pinned) {
      own = cluster_.pace().tasks_of(cluster_.rank(), end - first, stretch_);
      std::ranges::for_each(own, [first](std::uint64_t& split) { split += first; });
    }
    for (std::uint64_t split = first; shape_.is_pinned && split < end; ++split) {
      if (splits_.owner(split, cluster_.size()) == cluster_.rank()) {
        own.push_back(split);
      }
    }
    return own;
  }

  // Before anything is known of the rows, a turn of all ranks is as long as a thread's round.
  std::uint64_t first_stretch() const {
    return run_.consumer.kept_bytes()
               ? std::max<std::uint64_t>(shape_.per_thread / cluster_.size(), 1)
               : longest_stretch();
  }

  // Splits in a row share groups, which a rank can then combine. But if the rows arrive sorted, a
  // round of the merge needs some from every rank. So what is kept of a turn must fit half of one.
  // Later splits may leave more than these, which does the more harm the more ranks there are.
  std::uint64_t longest_stretch() const {
    const std::optional<std::uint64_t> kept = run_.consumer.kept_bytes();
    if (!kept) {
      return run_.consumer.joins_splits() ? shape_.per_thread * job_.most_threads() : 1;
    }
    const std::uint64_t most = std::max<std::uint64_t>(512 / cluster_.size(), 8);
    return std::clamp<std::uint64_t>(
        job_.workspace().round_bytes / 2 / (*kept / std::max<std::uint64_t>(splits_read_, 1) + 1),
        1, most);
  }

  // All wait for the last split of a round, so quick rounds grow, unless their rows are held or
  // saved.
  void fit_length(double seconds) {
    constexpr double good_seconds = 0.5;
    constexpr double longest = 8;
    if (!run_.request.are_rounds_held && job_.checkpoint == nullptr) {
      length_ = static_cast<std::uint64_t>(std::clamp(
          static_cast<double>(length_) * good_seconds / std::max(seconds, 1e-6), 1.0, longest));
    }
  }

  // What a consumer holds of a round must stay small, however slow the other ranks are.
  Verdict read_and_verify(std::uint64_t first, std::size_t per_rank, RoundShare& share) {
    const double start = cluster_.seconds();
    Backlog backlog(cluster_, own_splits(first, next_),
                    shape_.is_pinned               ? 0
                    : run_.request.are_rounds_held ? per_rank / 2
                                                   : nowhere);
    do {
      job_.team().for_each(std::min(job_.team().threads(), backlog.size()),
                           [&](std::size_t, std::size_t thread) { read(backlog, thread, share); });
    } while (!share.first_failure.failure && backlog.refill());
    splits_read_ += share.outcomes.size() / sizeof(Outcome);
    Bytes report;
    put(report, longest_stretch());
    const Bytes verdict =
        cluster_.decide(report + share.outcomes, [&](const std::vector<Bytes>& by_rank) {
          Verdict own = judge(by_rank, first);
          own.seconds = cluster_.seconds() - start;
          Bytes bytes;
          put(bytes, own);
          return bytes;
        });
    return WireReader(verdict).get<Verdict>();
  }

  void read(Backlog& backlog, std::size_t thread, RoundShare& share) {
    if (thread == 0) {
      run_.consumer.catch_up();
    }
    while (const std::optional<std::uint64_t> split = backlog.next()) {
      SplitScan scan(run_, Task{*split, thread});
      std::exception_ptr failure;
      try {
        scan.finish(splits_.read(*split, scan));
      } catch (...) {
        failure = std::current_exception();
        backlog.drop_from(*split);
        scan.give_up();
      }
      if (thread == 0) {
        cluster_.poll();
      }
      const std::scoped_lock lock(mutex_);
      put(share.outcomes, Outcome{*split, scan.start(), scan.end(), failure ? 1U : 0U});
      std::ranges::move(scan.rejected(), std::back_inserter(share.rejected));
      if (failure && *split < share.first_failure.failed) {
        share.first_failure = {*split, failure};
      }
    }
  }

  // A split was read right if it began where the one before it ended.
  Verdict judge(const std::vector<Bytes>& by_rank, std::uint64_t first) const {
    std::vector<Outcome> all(next_ - first);  // Only splits after a failed one are left out.
    Verdict verdict{next_row_};
    for (const Bytes& theirs : by_rank) {
      WireReader in(theirs);
      verdict.stretch = std::min(verdict.stretch, in.get<std::uint64_t>());
      while (!in.done()) {
        const auto outcome = in.get<Outcome>();
        all[outcome.split - first] = outcome;
      }
    }
    for (const Outcome& outcome : all) {
      const std::uint64_t end = std::min((outcome.split + 1) * shape_.size, run_.source.size());
      const bool has_no_row =
          outcome.start == nowhere && (outcome.has_failed != 0 || verdict.next_row >= end);
      if (outcome.start == verdict.next_row) {
        verdict.next_row = outcome.end;
      } else if (shape_.guesses_starts && !has_no_row) {
        return {.has_guessed_wrong = 1};
      }
      if (outcome.has_failed != 0) {
        verdict.failed = outcome.split;
        break;
      }
    }
    return verdict;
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

  [[noreturn]] void find_row_starts() {
    job_.recorder().start_phase("find row starts");
    if (!splits_.settle(job_.engine().share_out(
            shape_.count, [this](std::size_t split) { return splits_.survey(split); }))) {
      throw Error("an input changed while it was being read");
    }
    throw StartOver();
  }

  const ScanRun& run_;
  Job& job_;
  Cluster& cluster_;
  Splits& splits_;
  const Splits::Shape& shape_;
  Pace::Meter meter_;
  std::mutex mutex_;
  std::uint64_t splits_read_ = 0;  // by this rank
  std::uint64_t stretch_;          // of splits that a rank gets in a row
  std::uint64_t length_ = 1;       // of a round, in the usual ones
  std::uint64_t next_ = 0;         // the first split that has not been read
  std::uint64_t next_row_ = 0;
};

}  // namespace

std::unique_ptr<Feed> dealt_feed(const ScanRun& run, Splits& splits, Ledger& ledger) {
  return std::make_unique<DealtFeed>(run, splits, ledger);
}

}  // namespace quern::detail
