#include <algorithm>

#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/resuming.h"
#include "runtime/rounds.h"
#include "runtime/selection.h"
#include "runtime/stored_source.h"

namespace quern::detail {
namespace {

class StoredScan final : public Operator {
 public:
  StoredScan(Engine& engine, std::shared_ptr<const StoredSource> source)
      : Operator(source->schema()), engine_(engine), source_(std::move(source)) {}

  bool absorb(const ExprPtr& condition) override {
    request_.conditions.push_back(condition);
    return true;
  }

  bool split_by(std::size_t column) override {
    const bool can = source_->can_split_by(column);
    request_.is_split_by_key = request_.is_split_by_key || can;
    return can;
  }

  std::optional<SortedRows> sorted_rows(const std::vector<std::size_t>& keys) const override {
    std::optional<SortedRows> sorted = source_->sorted_rows(keys);
    if (sorted) {
      sorted->look_up = [this, keys](const Bounds& range, const std::vector<bool>& columns,
                                     const auto& on_rows) {
        look_up({spread(range.least, keys), spread(range.greatest, keys)}, columns, on_rows);
      };
    }
    return sorted;
  }

  bool resume_from(Checkpoint& checkpoint) override {
    checkpoint_ = &checkpoint;
    return true;
  }

  std::string explain() const override {
    return "read " + source_->describe() + "\n" + indented(source_->explain(request_)) +
           kept_as_read(request_.conditions);
  }

  void run(const Demand& demand, Consumer& consumer) override {
    if (engine_.resuming != nullptr) {
      engine_.resuming->expect_claim();
    }
    engine_.recorder().start_phase("read");
    engine_.recorder().add_input(source_->describe());
    const Selection selection(request_.conditions, demand.columns);
    request_.columns = selection.used();
    request_.needs_order = demand.needs_order;
    if (engine_.is_rehearsing()) {
      return;
    }
    const Bookmark start = checkpoint_ != nullptr ? checkpoint_->state().bookmark : Bookmark();
    request_.split_rows = start.split_size;
    const std::unique_ptr<StoredSplits> splits = source_->cut(request_);
    const std::size_t ranks = engine_.cluster().size();
    const std::size_t rank = engine_.cluster().rank();
    const std::uint64_t fitting =
        engine_.settings().memory / 16 / engine_.most_threads() / (splits->largest_bytes() + 1);
    const std::size_t each = !consumer.holds_rounds()   ? 32
                             : demand.limit != no_limit ? 1
                                                        : std::clamp<std::uint64_t>(fitting, 1, 8);
    const std::size_t round = each * engine_.most_threads() * ranks;
    for (std::size_t first = start.next; first < splits->size(); first += round) {
      const std::size_t end = std::min(first + round, splits->size());
      if (!run_round(
              engine_, consumer, (end - first + ranks - 1 - rank) / ranks,
              [&](std::size_t index) { return first + index * ranks + rank; },
              [&](std::size_t, const Task& task) { read(*splits, selection, task, consumer); })) {
        return;
      }
      const double fraction = static_cast<double>(end) / static_cast<double>(splits->size());
      if (checkpoint_ != nullptr) {
        checkpoint_->offer({splits->usual_rows(), end, 0, fraction});
      }
      engine_.recorder().progress(fraction);
    }
  }

 private:
  // The columns of `keys` in their places among all.
  Batch spread(const Batch& values, const std::vector<std::size_t>& keys) const {
    std::vector<ColumnPtr> columns(schema().size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      columns[keys[i]] = values.columns()[i];
    }
    return Batch(values.rows(), std::move(columns));
  }

  void read(const StoredSplits& splits, const Selection& selection, const Task& task,
            Consumer& consumer) const {
    std::uint64_t count = 0;
    const std::uint64_t bytes = splits.read(task.split, [&](const LazyRows& rows) {
      count += rows.size();
      for (std::size_t begin = 0; begin < rows.size(); begin += batch_rows) {
        selection.push(rows, begin, std::min(begin + batch_rows, rows.size()), consumer, task);
      }
    });
    engine_.recorder().count_input(count, bytes);
  }

  void look_up(Bounds range, const std::vector<bool>& columns,
               const std::function<void(const Batch&)>& on_rows) const {
    const Selection selection(request_.conditions, columns);
    const std::unique_ptr<StoredSplits> splits =
        source_->cut_alone({.conditions = request_.conditions,
                            .columns = selection.used(),
                            .range = std::move(range)});
    Collector collector([&](const Task&, const Batch& rows) { on_rows(rows); });
    for (std::size_t split = 0; split < splits->size(); ++split) {
      read(*splits, selection, {split, 0}, collector);
    }
  }

  Engine& engine_;
  std::shared_ptr<const StoredSource> source_;
  ScanRequest request_;
  Checkpoint* checkpoint_ = nullptr;
};

}  // namespace

OperatorPtr scan_stored(Engine& engine, std::shared_ptr<const StoredSource> source) {
  return std::make_unique<StoredScan>(engine, std::move(source));
}

}  // namespace quern::detail
