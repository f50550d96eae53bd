#include <algorithm>

#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/shuffling.h"
#include "runtime/steps.h"
#include "series/asof_times.h"
#include "shuffle/merge.h"

namespace quern::detail {
namespace {

Schema both(Schema left, const Schema& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// Slices are cut anywhere, so a key with most of the rows is no special case. All that a slice
/// needs of those before it is their last right row.
class AsofJoin final : public Operator {
 public:
  AsofJoin(Engine& engine, JoinInput left, JoinInput right, AsofRule rule)
      : Operator(both(left.rows->schema(), right.rows->schema())),
        engine_(engine),
        left_(std::move(left)),
        right_(std::move(right)),
        rule_(rule) {}

  std::string explain() const override {
    std::string keys;
    for (const std::size_t key : left_.keys) {
      add_to_list(keys, schema()[key].name);
    }
    return left_.rows->explain() + "shuffle: sort by " + keys +
           ", and match each row as of its time, with\n" + indented(right_.rows->explain());
  }

  void run(const Demand& demand, Consumer& consumer) override {
    const AsofRows::Side left = side_of(left_, 0, demand);
    const AsofRows::Side right = side_of(right_, left.types.size(), demand);
    const AsofRows rows(left, right, rule_);
    Runs runs(engine_.workspace(), rows.sort_keys(), engine_.team().threads());
    {
      const std::optional<AsofTimes> times = read_left(left, rows, runs);
      std::vector<AsofTimes::Cursors> cursors(engine_.team().threads());
      collect_numbered(
          engine_, *right_.rows, needed(right), [&](const Task& task, const Batch& batch) {
            const Batch useful =
                times ? take(batch, times->useful_rows(pick_columns(batch, right.keys),
                                                       rule_.is_strict, cursors[task.thread]))
                      : batch;
            runs.add(task.thread, rows.mix(useful, true));
          });
    }
    engine_.recorder().start_phase("as-of join");
    Merge merge(runs, engine_.cluster(), engine_.team());
    match(rows, merge, consumer);
  }

 private:
  static AsofRows::Side side_of(const JoinInput& input, std::size_t start, const Demand& demand) {
    AsofRows::Side side{{}, input.keys, {}};
    for (const Field& field : input.rows->schema()) {
      side.wanted.push_back(demand.columns[start + side.types.size()]);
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

  // Adds the left rows to `runs`, and returns the times of all ranks if they are few enough.
  std::optional<AsofTimes> read_left(const AsofRows::Side& left, const AsofRows& rows,
                                     Runs& runs) const {
    Cluster& cluster = engine_.cluster();
    std::vector<Type> types;
    std::ranges::transform(left.keys, std::back_inserter(types),
                           [&](std::size_t key) { return left.types[key]; });
    std::atomic<bool> fit = holds_ints(types.back());
    types.pop_back();
    // They are held three times over while they are shared.
    const std::uint64_t room =
        engine_.settings().memory / 8 / 3 / cluster.size() / engine_.team().threads();
    std::vector<AsofTimes> own(engine_.team().threads(), AsofTimes(types));
    collect_numbered(engine_, *left_.rows, needed(left), [&](const Task& task, const Batch& batch) {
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
    for (const Bytes& theirs : cluster.exchange(std::vector(cluster.size(), bytes))) {
      for (WireReader in(theirs); !in.done();) {
        all.load(in);
      }
    }
    engine_.team().for_each(all.keys(), [&](std::size_t key, std::size_t) { all.sort(key); });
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
    const std::vector<Bytes> by_rank = engine_.cluster().all_gather(bytes);
    for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
      for (std::size_t i = 0; rank == engine_.cluster().rank() && i < last_rows.size(); ++i) {
        last_rows[i] = last_rows[i].rows() != 0 ? last_rows[i] : carried;
      }
      if (const Batch theirs = WireReader(by_rank[rank]).get_batch(); theirs.rows() != 0) {
        carried = theirs;
      }
    }
  }

  void match(const AsofRows& rows, Merge& merge, Consumer& consumer) const {
    std::vector<Batch> slices(merge.slices());
    std::vector<Batch> before(merge.slices());
    Batch carried;
    const auto prepare = [&] {
      engine_.team().for_each(slices.size(), [&](std::size_t i, std::size_t) {
        slices[i] = merge.take_slice(i);
        before[i] = rows.last_right(slices[i]);
      });
      pass_on(before, carried);
    };
    const auto push_slice = [&](std::size_t i, const Task& task) {
      if (const Batch mixed = std::exchange(slices[i], {}); mixed.rows() != 0) {
        std::size_t unmatched = 0;
        const Batch joined = rows.match(mixed, before[i], unmatched);
        engine_.recorder().count_rows(mixed.rows());
        engine_.recorder().count_unmatched(unmatched);
        push(consumer, task, joined);
      }
    };
    run_merge(engine_, merge, consumer, push_slice, prepare);
  }

  Engine& engine_;
  JoinInput left_;
  JoinInput right_;
  AsofRule rule_;
};

}  // namespace

OperatorPtr asof_join(Engine& engine, JoinInput left, JoinInput right, AsofRule rule) {
  return std::make_unique<AsofJoin>(engine, std::move(left), std::move(right), rule);
}

}  // namespace quern::detail
