#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/shuffling.h"
#include "runtime/steps.h"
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
    for (const bool is_right : {false, true}) {
      const JoinInput& input = is_right ? right_ : left_;
      std::vector<bool> needed = (is_right ? right : left).wanted;
      for (const std::size_t key : input.keys) {
        needed[key] = true;
      }
      collect_numbered(engine_, *input.rows, needed, [&](const Task& task, const Batch& batch) {
        runs.add(task.thread, rows.mix(batch, is_right));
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
