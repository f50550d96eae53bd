#include <algorithm>

#include "exec/shuffling.h"
#include "series/asof_times.h"

namespace quern::detail {
namespace {

/// Slices are cut anywhere, so a key with most of the rows is no special case. All that a slice
/// needs of those before it is their last right row.
class AsofRun {
 public:
  AsofRun(Job& job, const Plan& plan, const AsofJoin& step) : job_(job), plan_(plan), step_(step) {}

  void run(Consumer& consumer) {
    const AsofRows::Side left = side_of(0, step_.left_keys);
    const AsofRows::Side right = side_of(1, step_.right_keys);
    const AsofRows rows(left, right, step_.rule);
    Runs runs(job_.workspace(), rows.sort_keys(), job_.team().threads());
    fill_runs(job_, runs, [&] {
      std::optional<AsofTimes> times;
      const bool is_resumed = job_.cluster().sum(runs.so_far().size()) != 0;
      Ledger(job_.checkpoint, "left rows").once([&] {
        times = read_left(left, rows, runs, is_resumed);
      });
      runs.flush(job_.team());  // A run of one side need not be taken apart again.
      std::vector<AsofTimes::Cursors> cursors(job_.team().threads());
      collect_numbered(
          job_, plan_.inputs()[1], needed(right), [&](const Task& task, const Batch& batch) {
            const Batch useful =
                times ? take(batch, times->useful_rows(pick_columns(batch, right.keys), step_.rule,
                                                       cursors[task.thread]))
                      : batch;
            runs.add(task.thread, rows.mix(useful, true));
          });
    });
    job_.recorder().start_phase("as-of join");
    Merge merge(runs, job_.cluster(), job_.team());
    match(rows, merge, consumer);
  }

 private:
  AsofRows::Side side_of(std::size_t input, const std::vector<std::size_t>& keys) const {
    const std::size_t start = input == 0 ? 0 : plan_.input().schema().size();
    AsofRows::Side side{{}, keys, {}};
    for (const Field& field : plan_.inputs()[input].schema()) {
      side.wanted.push_back(plan_.needs().columns[start + side.types.size()]);
      side.types.push_back(field.type);
    }
    return side;
  }

  static std::vector<bool> needed(const AsofRows::Side& side) {
    std::vector<bool> columns = side.wanted;
    for (const std::size_t key : side.keys) {
      columns[key] = true;
    }
    return columns;
  }

  // Adds the left rows to `runs`, and returns the times of all ranks if they are few enough, if
  // this run sees them all, and if there are right rows enough to be worth thinning.
  std::optional<AsofTimes> read_left(const AsofRows::Side& left, const AsofRows& rows, Runs& runs,
                                     bool is_resumed) const {
    Cluster& cluster = job_.cluster();
    std::vector<Type> types;
    std::ranges::transform(left.keys, std::back_inserter(types),
                           [&](std::size_t key) { return left.types[key]; });
    // Each rank gets and sorts all times, but thins only its share of the right rows.
    const bool pays = plan_.inputs()[1].rows() / cluster.size() >
                      plan_.input().rows() / (cluster.size() == 1 ? 8 : 2);
    std::atomic<bool> fit = holds_ints(types.back()) && !is_resumed && pays;
    types.pop_back();
    // They are held three times over while they are shared.
    const std::uint64_t room =
        job_.settings().memory / 8 / 3 / cluster.size() / job_.team().threads();
    std::vector<AsofTimes> own(job_.team().threads(), AsofTimes(types));
    collect_numbered(job_, plan_.input(), needed(left), [&](const Task& task, const Batch& batch) {
      runs.add(task.thread, rows.mix(batch, false));
      if (fit) {
        own[task.thread].add(pick_columns(batch, left.keys));
      }
      if (own[task.thread].bytes() > room) {
        fit = false;
      }
    });
    if (cluster.min(fit ? 1 : 0) == 0) {
      return std::nullopt;
    }
    Bytes bytes;
    for (const AsofTimes& times : std::exchange(own, {})) {
      times.save(bytes);
    }
    AsofTimes all(types);
    for (const Bytes& theirs : cluster.all_gather(bytes)) {
      for (WireReader in(theirs); !in.done();) {
        all.load(in);
      }
    }
    job_.team().for_each(all.keys(), [&](std::size_t key, std::size_t) { all.sort(key); });
    return all;
  }

  // Turns each slice's own last right row into the one before the slice. `carried` is the last of
  // all rounds so far.
  void pass_on(std::vector<Batch>& last_rows, Batch& carried) const {
    Batch own;
    for (Batch& row : last_rows) {
      const Batch before = own;
      own = row.rows() != 0 ? row : own;
      row = before;
    }
    Bytes bytes;
    put_batch(bytes, own);
    const std::vector<Bytes> by_rank = job_.cluster().all_gather(bytes);
    for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
      for (std::size_t i = 0; rank == job_.cluster().rank() && i < last_rows.size(); ++i) {
        last_rows[i] = last_rows[i].rows() != 0 ? last_rows[i] : carried;
      }
      if (const Batch theirs = WireReader(by_rank[rank]).get_batch(); theirs.rows() != 0) {
        carried = theirs;
      }
    }
  }

  void match(const AsofRows& rows, Merge& merge, Consumer& consumer) const {
    std::vector<Pieces> lefts(merge.slices());
    std::vector<Batch> rights(merge.slices());
    std::vector<Batch> before(merge.slices());
    Ledger ledger(job_.checkpoint, "the last right row");
    Batch carried = ledger.mark().empty() ? Batch() : WireReader(ledger.mark()).get_batch();
    ledger.on_save([&] {
      Bytes mark;
      put_batch(mark, carried);
      ledger.set_mark(std::move(mark));
    });
    const auto prepare = [&] {
      job_.team().for_each(lefts.size(), [&](std::size_t i, std::size_t) {
        auto [left, right] = rows.sides_of(merge.take_pieces(i));
        lefts[i] = std::move(left);
        rights[i] = right.empty() ? rows.no_rows() : merged(right, merge.keys());
        before[i] = right.empty() ? Batch() : slice(rights[i], rights[i].rows() - 1, 1);
      });
      pass_on(before, carried);
    };
    const auto push_slice = [&](std::size_t i, const Task& task) {
      const Pieces left = std::exchange(lefts[i], {});
      Batch right = std::exchange(rights[i], {});
      job_.recorder().count_rows(rows_in(left) + right.rows());
      right = before[i].rows() != 0 && !left.empty() ? concat(std::array{before[i], right}) : right;
      for_merged(left, merge.keys(), [&](const Batch& some) {
        std::size_t unmatched = 0;
        const Batch joined = rows.match(some, right, unmatched);
        job_.recorder().count_unmatched(step_.rule.counts_unmatched ? unmatched : 0);
        push(consumer, task, joined);
      });
    };
    run_merge(job_, merge, Movable::None, consumer, push_slice, prepare);
  }

  Job& job_;
  const Plan& plan_;
  const AsofJoin& step_;
};

}  // namespace

void run_step(Job& job, const Plan& plan, const AsofJoin& step, Consumer& consumer) {
  AsofRun(job, plan, step).run(consumer);
}

}  // namespace quern::detail
