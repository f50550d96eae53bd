// A reduce function pulls the rows of its group, so a group stays on one thread however large it
// is. Groups are dealt out by hash, and the results are put in the order of their keys afterwards.

#include <utility>

#include "columns/building.h"
#include "exec/partition_rounds.h"
#include "exec/shuffling.h"
#include "expr/loops.h"
#include "shuffle/sorted_reader.h"

namespace quern::detail {
namespace {

/// Walks through sorted rows, and is each of their groups in turn.
class Groups final : public Group {
 public:
  Groups(SortedReader& reader, const SeriesOrder& order, const Schema& schema, std::size_t width)
      : reader_(reader),
        keys_(order.keys),
        schema_(std::make_shared<const Schema>(
            schema.begin(), schema.begin() + static_cast<std::ptrdiff_t>(width))) {
    Schema key_schema;
    for (const SortKey& key : keys_) {
      key_columns_.push_back(key.column);
      key_schema.push_back(schema[key.column]);
    }
    key_schema_ = std::make_shared<const Schema>(std::move(key_schema));
  }

  /// Skips what is left of this group. Returns false if it was the last.
  bool next_group() {
    begin_anew();
    while (is_in_group()) {
      ++piece_;
    }
    if (rows_.rows() == 0 && !load()) {
      return false;
    }
    key_row_ = slice(keys_only(rows_, keys_), starts_[piece_], 1);
    key_ = Batch(1, pick_columns(key_row_, key_columns_).columns(), key_schema_);
    return true;
  }

  const Batch& key() const override { return key_; }

  std::optional<Batch> next() override {
    if (!is_in_group()) {
      return std::nullopt;
    }
    const std::size_t begin = starts_[piece_++];
    const std::size_t end = piece_ < starts_.size() ? starts_[piece_] : rows_.rows();
    return Batch(end - begin,
                 slice(columns_of(rows_, 0, schema_->size()), begin, end - begin).columns(),
                 schema_);
  }

 private:
  bool load() {
    rows_ = reader_.next();
    starts_ = rows_.rows() != 0 ? key_starts(rows_, keys_) : RowList();
    piece_ = 0;
    return rows_.rows() != 0;
  }

  // Whether the next piece belongs to the current group.
  bool is_in_group() {
    return key_row_.rows() != 0 && (piece_ < starts_.size() || load()) &&
           compare_rows(rows_, starts_[piece_], key_row_, 0, keys_) == 0;
  }

  SortedReader& reader_;
  const SortKeys& keys_;
  std::vector<std::size_t> key_columns_;
  std::shared_ptr<const Schema> schema_;
  std::shared_ptr<const Schema> key_schema_;
  Batch rows_;
  RowList starts_;  // of the pieces of `rows_`, each of one group
  std::size_t piece_ = 0;
  Batch key_row_;
  Batch key_;
};

// Passes on the results after their keys, and then numbers that keep them in order.
void reduce_groups(Job& job, const Reduce& step, const Schema& schema, SortedReader& reader,
                   const std::function<void(const Batch&)>& on_rows) {
  Groups groups(reader, step.order, schema, step.width);
  BatchBuffer keys;
  std::size_t keyed_rows = 0;
  std::size_t done_rows = 0;
  const auto add_keys_up_to = [&](std::size_t rows) {
    if (rows > keyed_rows) {
      keys.append(rows == keyed_rows + 1 ? groups.key()
                                         : take(groups.key(), RowList(rows - keyed_rows)));
      keyed_rows = rows;
    }
  };
  BatchBuilder out = Building::start(step.results, [&](const Batch& results) {
    add_keys_up_to(results.rows());
    Batch rows = keys.view();
    for (const ColumnPtr& column : results.columns()) {
      rows.add(column);
    }
    rows.add(tabulate(Type::Int64, rows.rows(), [&](std::size_t row) { return done_rows + row; }));
    on_rows(rows);
    done_rows += std::exchange(keyed_rows, 0);
    keys.clear();
  });
  while (groups.next_group()) {
    step.function(groups, out);
    add_keys_up_to(Building::rows(out));
  }
  Building::flush(out);
  job.recorder().count(out);
}

}  // namespace

void run_step(Job& job, const Plan& plan, const Reduce& step, Consumer& consumer) {
  const Schema& schema = plan.input().schema();
  std::vector<std::size_t> key_columns;
  key_columns.reserve(step.order.keys.size());
  for (const SortKey& key : step.order.keys) {
    key_columns.push_back(key.column);
  }
  SortKeys by_key = leading_keys(key_columns.size());
  by_key.push_back({plan.schema().size()});
  const auto reduce = [&](Consumer& results) {
    PartitionRounds rounds(job, usual_partitions(job));
    Partitions partitions(job.workspace(), job.cluster(), job.team(), by_hash(key_columns),
                          rounds.owners());
    collect_partitions(job, plan.input(), std::vector<bool>(schema.size(), true), partitions);
    job.recorder().start_phase("reduce");
    partitions.settle(rounds.done());
    rounds.run(results, rounds.done(), [&](std::size_t partition, const Task& task) {
      SortedReader reader(job.workspace(), partitions.store(), partitions.take(partition),
                          step.order.sort_keys(schema.size(), false), job.most_threads());
      reduce_groups(job, step, schema, reader,
                    [&](const Batch& rows) { results.consume(task, rows); });
    });
  };
  push_in_order(job, by_key, plan.needs().limit, "sort results", plan.schema().size(), consumer,
                reduce);
}

}  // namespace quern::detail
