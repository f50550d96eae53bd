#include <algorithm>
#include <utility>

#include "runtime/engine.h"
#include "runtime/shuffling.h"
#include "runtime/steps.h"
#include "series/chain.h"
#include "shuffle/merge.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

class SeriesPass final : public Operator {
 public:
  SeriesPass(Engine& engine, OperatorPtr input, SeriesOrder order, bool is_backward,
             std::vector<SeriesColumn> columns)
      : Operator(input->schema()),
        engine_(engine),
        input_(std::move(input)),
        order_(std::move(order)),
        sort_keys_(order_.sort_keys(schema().size(), is_backward)),
        is_backward_(is_backward),
        columns_(std::move(columns)),
        is_local_(splits_by_first(*input_, order_.keys)) {}

  bool split_by(std::size_t column) override {
    return is_local_ && column == order_.keys[0].column;
  }

  std::string explain() const override {
    std::string names;
    for (const SeriesColumn& column : columns_) {
      add_to_list(names, schema()[column.index].name);
    }
    return input_->explain() + (is_local_ ? "no shuffle: " : "shuffle: ") +
           (is_backward_ ? "reverse each " : "sort each ") + order_.describe(schema()) +
           (names.empty() ? "" : ", and compute " + names) + "\n";
  }

  void run(const Demand& demand, Consumer& consumer) override {
    std::vector<bool> wanted = demand.columns;
    const std::vector<const SeriesColumn*> columns = columns_for(wanted);
    if (is_local_) {
      for_whole_splits(
          engine_, *input_, {wanted}, consumer, [&](const Task& task, const Batch& rows) {
            Faults faults;
            const Batch results = compute_whole(sorted(rows, sort_keys_), columns, faults);
            push(consumer, task, keep_columns(results, demand.columns), faults);
          });
      return;
    }
    std::vector<SeriesChain> chains;
    chains.reserve(columns.size());
    for (const SeriesColumn* column : columns) {
      chains.emplace_back(column->function, column->index, engine_.cluster(), engine_.team());
    }
    Runs runs(engine_.workspace(), sort_keys_, engine_.team().threads(), demand.limit);
    collect_numbered(engine_, *input_, wanted,
                     [&](const Task& task, const Batch& batch) { runs.add(task.thread, batch); });

    engine_.recorder().start_phase("series");
    Merge merge(runs, engine_.cluster(), engine_.team());
    std::vector<SeriesSlice> slices(merge.slices());
    const auto compute = [&] {
      engine_.team().for_each(
          slices.size(), [&](std::size_t i, std::size_t) { slices[i] = take_slice(merge, i); });
      for (SeriesChain& chain : chains) {
        chain.run_round(slices);
      }
    };
    const auto push_slice = [&](std::size_t i, const Task& task) {
      if (const SeriesSlice slice = std::exchange(slices[i], {}); slice.rows.rows() != 0) {
        engine_.recorder().count_rows(slice.rows.rows());
        push(consumer, task, keep_columns(slice.rows, demand.columns), slice.faults);
      }
    };
    run_merge(engine_, merge, consumer, push_slice, compute);
  }

 private:
  // For sorted rows that hold only whole series.
  Batch compute_whole(Batch rows, const std::vector<const SeriesColumn*>& columns,
                      Faults& faults) const {
    const RowList starts = key_starts(rows, order_.keys);
    for (const SeriesColumn* column : columns) {
      const Batch arguments = evaluate(column->function.arguments, rows, faults);
      std::vector<ColumnPtr> all = rows.columns();
      all[column->index] = share(column->function.make()->run({arguments, starts, true}, faults));
      rows = Batch(rows.rows(), std::move(all));
    }
    return rows;
  }

  // The functions that `wanted` calls for. Turns `wanted` into what they need as input.
  std::vector<const SeriesColumn*> columns_for(std::vector<bool>& wanted) const {
    std::vector<const SeriesColumn*> needed;
    for (auto column = columns_.rbegin(); column != columns_.rend(); ++column) {
      if (wanted[column->index]) {
        wanted[column->index] = false;
        mark_columns(column->function.arguments, wanted);
        needed.insert(needed.begin(), &*column);
      }
    }
    for (const SortKey& key : std::span(sort_keys_).first(sort_keys_.size() - 1)) {
      wanted[key.column] = true;
    }
    return needed;
  }

  SeriesSlice take_slice(Merge& merge, std::size_t index) const {
    SeriesSlice slice;
    slice.rows = merge.take_slice(index);
    if (slice.rows.rows() != 0) {
      const std::optional<Batch> next = merge.next_key(index);
      slice.starts = key_starts(slice.rows, order_.keys);
      slice.goes_on =
          next && compare_rows(slice.rows, slice.rows.rows() - 1, *next, 0, order_.keys) == 0;
    }
    return slice;
  }

  Engine& engine_;
  OperatorPtr input_;
  SeriesOrder order_;
  SortKeys sort_keys_;
  bool is_backward_;
  std::vector<SeriesColumn> columns_;
  bool is_local_;
};

}  // namespace

OperatorPtr series_pass(Engine& engine, OperatorPtr input, SeriesOrder order, bool is_backward,
                        std::vector<SeriesColumn> columns) {
  return std::make_unique<SeriesPass>(engine, std::move(input), std::move(order), is_backward,
                                      std::move(columns));
}

}  // namespace quern::detail
