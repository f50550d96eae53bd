// Reads a Source. Splits are dealt to ranks in turn, so that a round covers one stretch of the
// input: a bad row is reported soon after all rows before it have been read, and rows that arrive
// sorted are spread over all ranks.

#include <algorithm>

#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/rounds.h"
#include "runtime/selection.h"
#include "runtime/steps.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t nowhere = ~std::uint64_t{0};

/// What the ranks tell each other about a split.
struct Outcome {
  std::uint64_t start = nowhere;  // of its first row
  std::uint64_t end = nowhere;
  bool failed = false;
};

class SplitScan final : public LazyScan {
 public:
  SplitScan(Recorder& recorder, const Schema& schema, const Selection& selection,
            Consumer& consumer, Task task, Outcome& outcome)
      : recorder_(recorder),
        schema_(schema),
        selection_(selection),
        consumer_(consumer),
        task_(task),
        outcome_(outcome) {}

  bool needs(std::size_t column) const override {
    return column < schema_.size() && selection_.uses(column);
  }

  void emit(const Batch& batch) override {
    rows_ += batch.rows();
    selection_.push(admit(batch, schema_, "a source"), consumer_, task_);
  }

  void emit_lazily(const LazyRows& rows) override {
    rows_ += rows.size();
    try {
      selection_.push(rows, consumer_, task_);
    } catch (const RowError& error) {
      throw InputError(rows.position(error.fault.row).value_or(0), error.fault);
    }
  }

  void starts_at(std::uint64_t position) override { outcome_.start = position; }
  void ends_at(std::uint64_t position) override { outcome_.end = position; }
  void count_left_out(const std::string& reason, std::uint64_t rows) override {
    recorder_.count_left_out(reason, rows);
  }

  std::uint64_t rows() const { return rows_; }

 private:
  Recorder& recorder_;
  const Schema& schema_;
  const Selection& selection_;
  Consumer& consumer_;
  Task task_;
  Outcome& outcome_;
  std::uint64_t rows_ = 0;
};

class SourceScan final : public Operator {
 public:
  SourceScan(Engine& engine, std::shared_ptr<Source> source)
      : Operator(source->schema()),
        engine_(engine),
        cluster_(engine.cluster()),
        source_(std::move(source)),
        guessing_(dynamic_cast<GuessingSource*>(source_.get())) {}

  bool absorb(const ExprPtr& condition) override {
    conditions_.push_back(condition);
    return true;
  }

  std::string explain() const override {
    return "read " + source_->describe() + "\n" +
           (conditions_.empty()
                ? ""
                : "keep, as they are read, rows where " + list_exprs(conditions_, " and ") + "\n");
  }

  void run(const Demand& demand, Consumer& consumer) override {
    engine_.recorder().start_phase("read");
    engine_.recorder().add_input(source_->describe());
    const Selection selection(conditions_, demand.columns);
    const std::uint64_t round = cut_splits(consumer.holds_rounds()) * cluster_.size();
    next_row_ = 0;
    for (std::uint64_t first = 0; first < splits_; first += round) {
      const std::uint64_t end = std::min(first + round, splits_);
      if (!read_round(first, end, selection, consumer)) {
        return;
      }
      engine_.recorder().progress(static_cast<double>(end) / static_cast<double>(splits_));
    }
  }

 private:
  // Sets the size of splits, and returns how many a rank takes in a round.
  std::uint64_t cut_splits(bool are_rounds_held) {
    constexpr std::uint64_t most_splits = std::uint64_t{1} << 30;
    const std::uint64_t threads = engine_.most_threads();
    const std::uint64_t per_round = threads * (are_rounds_held ? 8 : 32);
    const std::uint64_t unit = std::max<std::uint64_t>(source_->bytes_per_position(), 1);
    size_ = source_->size();
    if (cluster_.max(size_) != size_) {
      throw Error("the ranks disagree about the size of " + source_->describe());
    }
    std::uint64_t bytes = engine_.settings().split_size;
    if (bytes == 0) {
      const std::uint64_t largest =
          are_rounds_held ? engine_.workspace().round_bytes / per_round : 4 << 20;
      bytes = std::max<std::uint64_t>(
          std::min(size_ / (cluster_.size() * threads * 8) * unit, largest), 64 << 10);
    }
    split_size_ = std::max(bytes / unit, size_ / most_splits + 1);
    splits_ = size_ / split_size_ + (size_ % split_size_ != 0 ? 1 : 0);
    return per_round;
  }

  Split split_at(std::uint64_t index) const {
    const std::uint64_t begin = index * split_size_;
    return {begin, begin + std::min(split_size_, size_ - begin)};
  }

  // Of the splits from `first`, which is rank 0's, up to `end`.
  std::size_t own_count(std::uint64_t first, std::uint64_t end) const {
    return (end - first + cluster_.size() - 1 - cluster_.rank()) / cluster_.size();
  }
  std::uint64_t own_split(std::uint64_t first, std::size_t index) const {
    return first + index * cluster_.size() + cluster_.rank();
  }

  // Every rank's values, one for each of its splits, in the order of the splits.
  template <class T>
  std::vector<T> gather_in_order(const std::vector<T>& own, std::size_t total) {
    Bytes bytes;
    for (const T& value : own) {
      put(bytes, value);
    }
    const std::vector<Bytes> by_rank = cluster_.all_gather(bytes);
    std::vector<WireReader> readers(by_rank.begin(), by_rank.end());
    std::vector<T> all(total);
    for (std::size_t i = 0; i < total; ++i) {
      all[i] = readers[i % readers.size()].get<T>();
    }
    return all;
  }

  bool read_round(std::uint64_t first, std::uint64_t end, const Selection& selection,
                  Consumer& consumer) {
    std::vector<Outcome> own(own_count(first, end));
    const auto failure =
        engine_.team().try_each(own.size(), [&](std::size_t index, std::size_t thread) {
          const Task task{own_split(first, index), thread};
          const Split split = split_at(task.split);
          SplitScan scan(engine_.recorder(), schema(), selection, consumer, task, own[index]);
          source_->read(split, scan);
          consumer.end_split(task);
          engine_.recorder().count_input(scan.rows(),
                                         (split.end - split.begin) * source_->bytes_per_position());
        });
    if (failure) {
      own[failure->task].failed = true;
    }
    std::uint64_t split = first;
    for (const Outcome& outcome : gather_in_order(own, end - first)) {
      if (guessing_ != nullptr) {
        verify(outcome, split);
      }
      if (outcome.failed) {
        if (consumer.end_early(split)) {
          return false;
        }
        raise(failure && split % cluster_.size() == cluster_.rank() ? failure->exception : nullptr);
      }
      ++split;
    }
    return consumer.end_round();
  }

  // A split was read right if it began where the one before it ended.
  void verify(const Outcome& outcome, std::uint64_t split) {
    if (outcome.start == next_row_) {
      next_row_ = outcome.end;
      return;
    }
    if (outcome.start == nowhere && (outcome.failed || next_row_ >= split_at(split).end)) {
      return;
    }
    engine_.recorder().start_phase("find row starts");
    std::vector<std::uint64_t> own(own_count(0, splits_));
    engine_.team().for_each(own.size(), [&](std::size_t index, std::size_t) {
      own[index] = guessing_->survey(split_at(own_split(0, index)));
    });
    if (!guessing_->settle(split_size_, gather_in_order(own, splits_))) {
      throw Error("an input changed while it was being read");
    }
    throw StartOver();
  }

  // Collective. Only the rank of the first failed split passes its exception.
  [[noreturn]] void raise(const std::exception_ptr& exception) {
    Bytes own;
    try {
      if (exception) {
        std::rethrow_exception(exception);
      }
    } catch (const InputError& error) {
      put(own, error.position);
      put(own, error.fault.widening);
      put_text(own, Error(error.fault.cause, error.fault.hint).what());
    }
    const std::vector<Bytes> by_rank = cluster_.all_gather(own);
    WireReader in(*std::ranges::max_element(by_rank));  // the one that is not empty
    const auto position = in.get<std::uint64_t>();
    if (const auto widening = in.get<std::optional<Widening>>()) {
      guessing_->widen(*widening);
      throw StartOver();
    }
    throw Error(in.get_text()).at(guessing_->locate(position));
  }

  Engine& engine_;
  Cluster& cluster_;
  std::shared_ptr<Source> source_;
  GuessingSource* guessing_;
  std::vector<ExprPtr> conditions_;
  std::uint64_t size_ = 0;
  std::uint64_t split_size_ = 1;
  std::uint64_t splits_ = 0;
  std::uint64_t next_row_ = 0;  // where the first row after the verified splits starts
};

}  // namespace

OperatorPtr scan(Engine& engine, std::shared_ptr<Source> source) {
  return std::make_unique<SourceScan>(engine, std::move(source));
}

}  // namespace quern::detail
