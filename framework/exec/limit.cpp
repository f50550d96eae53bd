#include <array>
#include <map>
#include <mutex>

#include "exec/execute.h"
#include "exec/rounds.h"

namespace quern::detail {
namespace {

/// Holds a round's rows until the ranks know how many each split has, and passes on those
/// that are among the first `rows` after `offset` others.
class Limiter final : public Consumer {
 public:
  Limiter(Job& job, Consumer& next, std::uint64_t offset, std::uint64_t rows)
      : job_(job),
        next_(next),
        skipped_(offset),
        wanted_(offset + std::min(rows, no_limit - offset)),
        ledger_(job.checkpoint, "a limit") {
    if (WireReader in(ledger_.mark()); !in.done()) {
      skipped_ = in.get<std::uint64_t>();
      wanted_ = in.get<std::uint64_t>();
    }
    ledger_.on_save([this] {
      Bytes mark;
      put(mark, std::array{skipped_, wanted_});
      ledger_.set_mark(std::move(mark));
    });
  }

  bool wants_more() const { return wanted_ != 0; }

  void consume(const Task& task, const Batch& batch) override {
    const std::scoped_lock lock(mutex_);
    if (Held& held = held_[task.split]; held.rows < wanted_) {
      held.batches.push_back(batch);
      held.rows += batch.rows();
    }
  }

  bool end_round() override { return pass_on(cut(no_limit)) && wanted_ != 0; }

  bool end_early(std::uint64_t split) override {
    const std::vector<Held> splits = cut(split);
    if (wanted_ == 0) {
      pass_on(splits);
      return true;
    }
    job_.team().for_each(splits.size(), [&](std::size_t i, std::size_t thread) {
      push_split(splits[i], {splits[i].split, thread});
    });
    return next_.end_early(split);
  }

  bool holds_rounds() const override { return true; }

 private:
  struct Held {
    std::vector<Batch> batches;
    std::uint64_t rows = 0;
    std::uint64_t split = 0;
    std::uint64_t skipped = 0;  // among `rows`
  };

  // This rank's splits up to `last`, with the rows of each that are within the limit. Collective.
  std::vector<Held> cut(std::uint64_t last) {
    Bytes own;
    for (const auto& [split, held] : held_) {
      put(own, split);
      put(own, split <= last ? held.rows : 0);
    }
    std::map<std::uint64_t, std::uint64_t> counts;
    for (const Bytes& theirs : job_.cluster().all_gather(own)) {
      for (WireReader in(theirs); !in.done();) {
        const auto split = in.get<std::uint64_t>();
        counts[split] = in.get<std::uint64_t>();
      }
    }
    std::vector<Held> splits;
    for (const auto& [split, rows] : counts) {
      const std::uint64_t taken = std::min(rows, wanted_);
      const std::uint64_t skipped = std::min(rows, skipped_);
      wanted_ -= taken;
      skipped_ -= skipped;
      if (const auto found = held_.find(split); found != held_.end() && taken > skipped) {
        splits.push_back({std::move(found->second.batches), taken, split, skipped});
      }
    }
    held_.clear();
    return splits;
  }

  void push_split(const Held& held, const Task& task) const {
    std::uint64_t first = 0;
    for (const Batch& batch : held.batches) {
      const std::uint64_t begin = std::clamp(held.skipped, first, first + batch.rows());
      const std::uint64_t end = std::clamp(held.rows, first, first + batch.rows());
      push(next_, task, slice(batch, begin - first, end - begin));
      first += batch.rows();
    }
  }

  bool pass_on(const std::vector<Held>& splits) {
    return run_round(
        job_, next_, splits.size(), [&](std::size_t i) { return splits[i].split; },
        [&](std::size_t i, const Task& task) { push_split(splits[i], task); });
  }

  Job& job_;
  Consumer& next_;
  std::uint64_t skipped_;  // still to be
  std::uint64_t wanted_;   // likewise, with those
  Ledger ledger_;
  std::mutex mutex_;
  std::map<std::uint64_t, Held> held_;
};

}  // namespace

void run_step(Job& job, const Plan& plan, const Limit& step, Consumer& consumer) {
  if (const std::uint64_t rows = std::min(step.rows, plan.needs().limit); rows != 0) {
    Limiter limiter(job, consumer, step.offset, rows);
    if (limiter.wants_more()) {
      execute(job, plan.input(), limiter);
    }
  }
}

}  // namespace quern::detail
