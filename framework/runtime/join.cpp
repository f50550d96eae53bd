#include "runtime/join.h"

#include <algorithm>
#include <mutex>

#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/shuffling.h"
#include "runtime/steps.h"

namespace quern::detail {
namespace {

Schema both_numbered(const Schema& left, const Schema& right) {
  Schema schema;
  for (const Schema* side : {&left, &right}) {
    schema.insert(schema.end(), side->begin(), side->end());
    schema.push_back({"", Type::Int64, true});
  }
  return schema;
}

class Join final : public Operator {
 public:
  Join(Engine& engine, JoinInput left, JoinInput right)
      : Operator(both_numbered(left.rows->schema(), right.rows->schema())),
        engine_(engine),
        left_(std::move(left)),
        right_(std::move(right)) {}

  // A side whose columns are never filled with nulls can be filtered before the join.
  bool absorb(const ExprPtr& condition) override {
    return (!right_.keeps_unmatched && absorb_into(left_, 0, condition)) ||
           (!left_.keeps_unmatched && absorb_into(right_, right_start(), condition));
  }

  std::string explain() const override {
    std::string keys;
    for (const std::size_t key : left_.keys) {
      add_to_list(keys, schema()[key].name);
    }
    return left_.rows->explain() + "join on " + keys +
           (right_to_look_up()
                ? ", with no shuffle, by looking up each split's keys in\n"
                : ", by broadcast if the right side is small and else by shuffle, with\n") +
           indented(right_.rows->explain());
  }

  void run(const Demand& demand, Consumer& consumer) override {
    BlockStore store(engine_.workspace());
    JoinRun run{engine_,
                *left_.rows,
                side_of(left_, 0, demand),
                side_of(right_, right_start(), demand),
                demand,
                consumer,
                store,
                {}};
    if (const std::optional<SortedRows> right = right_to_look_up()) {
      look_up_join(run, *right);
      return;
    }
    std::mutex mutex;
    std::uint64_t bytes = 0;
    collect_numbered(engine_, *right_.rows, run.right.needed(),
                     [&](const Task&, const Batch& batch) {
                       Block block = store.put(batch);
                       const std::scoped_lock lock(mutex);
                       bytes += batch.bytes();
                       run.right_blocks.push_back(std::move(block));
                     });
    bytes = engine_.cluster().sum(bytes);
    if (bytes <= engine_.workspace().table_bytes) {
      broadcast_join(run);
    } else {
      shuffle_join(run, bytes);
    }
  }

 private:
  std::optional<SortedRows> right_to_look_up() const {
    const std::optional<SortedRows> left = left_.rows->sorted_rows(left_.keys);
    std::optional<SortedRows> right = right_.rows->sorted_rows(right_.keys);
    return left && right && !right_.keeps_unmatched && suits_look_up(engine_, *left, *right)
               ? right
               : std::nullopt;
  }

  std::size_t right_start() const { return left_.rows->schema().size() + 1; }

  JoinSide side_of(const JoinInput& input, std::size_t start, const Demand& demand) const {
    JoinSide side{{}, input.keys, {}, input.keeps_unmatched};
    for (std::size_t i = start; i <= start + input.rows->schema().size(); ++i) {
      side.types.push_back(schema()[i].type);
      side.wanted.push_back(demand.columns[i]);
    }
    return side;
  }

  bool absorb_into(JoinInput& input, std::size_t start, const ExprPtr& condition) {
    std::vector<ExprPtr> own(schema().size());
    for (std::size_t i = 0; i < input.rows->schema().size(); ++i) {
      own[start + i] = column_expr(input.rows->schema(), i);
    }
    std::vector<bool> used(own.size());
    mark_columns(*condition, used);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (used[i] && !own[i]) {
        return false;
      }
    }
    input.rows = filter(engine_, std::move(input.rows), substitute(condition, own));
    return true;
  }

  Engine& engine_;
  JoinInput left_;
  JoinInput right_;
};

}  // namespace

OperatorPtr join(Engine& engine, JoinInput left, JoinInput right) {
  return std::make_unique<Join>(engine, std::move(left), std::move(right));
}

}  // namespace quern::detail
