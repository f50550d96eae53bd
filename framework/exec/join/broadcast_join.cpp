#include <algorithm>
#include <utility>

#include "exec/join/join.h"
#include "exec/shuffling.h"

namespace quern::detail {
namespace {

// Past this, a round of the left side could outgrow the memory set aside for rounds.
constexpr std::size_t most_matches_in_a_round = 4;
// A split makes about as many rows as a limit asks for, so a small one bounds a round too.
constexpr std::uint64_t small_limit = 1 << 16;

/// Joins each left batch, and notes how far the left side has come.
class Prober final : public Relay {
 public:
  Prober(const JoinRun& run, Joiner& joiner, Consumer& next)
      : Relay(next),
        rule_(run.rule),
        limit_(run.needs().limit),
        joiner_(joiner),
        numbers_(run.job.team().threads()),
        ends_(run.job.team().threads()),
        made_(ends_.size()) {}

  void consume(const Task& task, const Batch& batch) override {
    std::uint64_t& made = made_[task.thread];
    ends_[task.thread] = std::max(ends_[task.thread], task.split + 1);
    const Batch left =
        rule_.gives_numbers ? numbered(batch, rule_.left.needed, numbers_, task) : batch;
    const std::size_t step =
        limit_ == no_limit ? left.rows() : 1 + batch_rows / (1 + joiner_.most_matches());
    for (std::size_t begin = 0; begin < left.rows() && made < limit_; begin += step) {
      const std::size_t count = std::min(step, left.rows() - begin);
      LeftMatches matches(count);
      try {
        joiner_.join(step >= left.rows() ? left : slice(left, begin, count), matches, true,
                     [&](const Batch& rows, RowSpan origins) {
                       push_selected(next(), task, rows, origins, {});
                       made += rows.rows();
                     });
      } catch (RowError& error) {
        error.fault.row += static_cast<std::uint32_t>(begin);
        // The right row may be the bad one, and a shuffle could not set either aside.
        if (std::ranges::count(rule_.right.wanted, true) != 0 && error.fault.hint.empty()) {
          error.fault.hint = "the value is of this row, or of one that is joined to it";
        }
        error.fault.is_doubt = true;
        throw;
      }
    }
  }

  void end_split(const Task& task) override {
    made_[task.thread] = 0;
    next().end_split(task);
  }

  /// After the last split in which this rank had rows.
  std::uint64_t next_split() const { return std::ranges::max(ends_); }

 private:
  const JoinRule& rule_;
  std::uint64_t limit_;
  Joiner& joiner_;
  RowNumbers numbers_;
  std::vector<std::uint64_t> ends_;
  std::vector<std::uint64_t> made_;  // rows of each thread's split
};

// The right rows are dealt to the ranks a batch at a time. Returns those of each of this rank's
// batches that no rank has matched.
std::vector<RowList> find_unmatched(Cluster& cluster, const Joiner& joiner) {
  std::vector<Bytes> outgoing(cluster.size());
  for (std::size_t row = 0; row < joiner.right_rows(); ++row) {
    put(outgoing[row / batch_rows % cluster.size()], joiner.was_matched(row));
  }
  const std::vector<Bytes> flags = cluster.exchange(std::move(outgoing));
  std::vector<RowList> batches((flags[0].size() + batch_rows - 1) / batch_rows);
  for (std::size_t i = 0; i < flags[0].size(); ++i) {
    if (std::ranges::all_of(flags, [i](const Bytes& theirs) { return theirs[i] == 0; })) {
      const std::size_t batch = i / batch_rows * cluster.size() + cluster.rank();
      batches[i / batch_rows].push_back(
          static_cast<std::uint32_t>(batch * batch_rows + i % batch_rows));
    }
  }
  return batches;
}

void push_unmatched(Job& job, const Joiner& joiner, std::uint64_t first_split, Consumer& consumer) {
  Cluster& cluster = job.cluster();
  const std::vector<RowList> batches = find_unmatched(cluster, joiner);
  const std::size_t most = cluster.max(batches.size());
  const std::size_t per_round = job.workspace().slices;
  for (std::size_t first = 0; first < most; first += per_round) {
    const std::size_t count = std::min(per_round, batches.size() - std::min(first, batches.size()));
    const auto split_of = [&](std::size_t i) {
      return first_split + (first + i) * cluster.size() + cluster.rank();
    };
    if (!run_round(job, consumer, count, split_of, [&](std::size_t i, const Task& task) {
          push(consumer, task, joiner.unmatched(batches[first + i]));
        })) {
      return;
    }
  }
}

// A bit for each right row that any rank has matched. Collective.
Bytes matches_of(Cluster& cluster, const Joiner& joiner) {
  Bytes bits(joiner.right_rows() / 8 + 1, '\0');
  for (std::size_t row = 0; row < joiner.right_rows(); ++row) {
    bits[row / 8] = static_cast<char>(bits[row / 8] | int{joiner.was_matched(row)} << row % 8);
  }
  return cluster.combine(std::move(bits), [](Bytes& all, std::string_view later) {
    std::ranges::transform(all, later, all.begin(),
                           [](char a, char b) { return static_cast<char>(a | b); });
  });
}

void stream(const JoinRun& run, Joiner& joiner, Consumer& consumer) {
  Job& job = run.job;
  Prober prober(run, joiner, consumer);
  if (!run.rule.step.keeps_right()) {
    execute(job, run.left_input, prober);
    return;
  }
  Ledger ledger(job.checkpoint, "matched rows");
  std::uint64_t earlier_splits = 0;
  if (WireReader in(ledger.mark()); !in.done()) {
    earlier_splits = in.get<std::uint64_t>();
    const std::string_view bits = in.get_text();
    for (std::size_t row = 0; row < joiner.right_rows(); ++row) {
      if ((bits[row / 8] >> row % 8 & 1) != 0) {
        joiner.note_matched(row);
      }
    }
  }
  const auto next_split = [&] {
    return std::max(earlier_splits, job.cluster().max(prober.next_split()));
  };
  ledger.on_save([&] {
    Bytes mark;
    put(mark, next_split());
    put_text(mark, matches_of(job.cluster(), joiner));
    ledger.set_mark(std::move(mark));
  });
  ledger.once([&] { execute(job, run.left_input, prober); });
  if (prober.wants_more()) {
    push_unmatched(job, joiner, next_split(), consumer);
  }
}

}  // namespace

void broadcast_join(JoinRun& run, HeldSide& right) {
  Batch rows = right.take_all();
  rows.add(nullptr);
  Joiner joiner(run.rule, std::move(rows), run.job.team());
  if (decided(run.job.checkpoint, "a join's order",
              !run.consumer.holds_rounds() || run.needs().limit <= small_limit ||
                  joiner.most_matches() <= most_matches_in_a_round)) {
    stream(run, joiner, run.consumer);
    return;
  }
  push_in_order(run.job, run.number_rows(), run.needs().limit, "sort joined rows", run.width(),
                run.consumer, [&](Consumer& stored) { stream(run, joiner, stored); });
}

}  // namespace quern::detail
