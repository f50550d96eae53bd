#pragma once

// What steps share in pushing rows.

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>

#include "cluster/team.h"
#include "columns/rows.h"
#include "connector/consumer.h"
#include "exec/job.h"

namespace quern::detail {

class Backlog;

using OnBatch = std::function<void(const Task& task, const Batch& batch)>;

/// A consumer that pushes rows on to `next`, which decides about rounds.
class Relay : public Consumer {
 public:
  explicit Relay(Consumer& next) : next_(next) {}

  void catch_up() noexcept override { next_.catch_up(); }
  void end_split(const Task& task) override { next_.end_split(task); }
  bool end_round() override { return wants_more_ = next_.end_round(); }
  bool end_early(std::uint64_t split) override {
    wants_more_ = false;
    return next_.end_early(split);
  }
  bool holds_rounds() const override { return next_.holds_rounds(); }
  bool joins_splits() const override { return next_.joins_splits(); }
  std::optional<std::uint64_t> kept_bytes() const override { return next_.kept_bytes(); }

  bool wants_more() const { return wants_more_; }

 protected:
  Consumer& next() const { return next_; }

 private:
  Consumer& next_;
  bool wants_more_ = true;
};

/// One that has a function work on each batch.
class Step final : public Relay {
 public:
  /// `on_end` may push more rows of a split.
  Step(Consumer& next, OnBatch on_batch, std::function<void(const Task&)> on_end = {})
      : Relay(next), on_batch_(std::move(on_batch)), on_end_(std::move(on_end)) {}

  void consume(const Task& task, const Batch& batch) override { on_batch_(task, batch); }
  void end_split(const Task& task) override {
    if (on_end_) {
      on_end_(task);
    }
    Relay::end_split(task);
  }
  bool takes_long_batches() const override { return only_passes_on && next().takes_long_batches(); }
  bool wants_long_splits() const override { return next().wants_long_splits(); }

  /// Whether `on_batch` leaves the rows as they are.
  bool only_passes_on = false;

 private:
  OnBatch on_batch_;
  std::function<void(const Task&)> on_end_;
};

/// A consumer that takes in all rows for a later phase.
class Collector final : public Consumer {
 public:
  explicit Collector(OnBatch on_batch, std::function<std::uint64_t()> kept_bytes = {})
      : on_batch_(std::move(on_batch)), kept_bytes_(std::move(kept_bytes)) {}

  void consume(const Task& task, const Batch& batch) override { on_batch_(task, batch); }
  std::optional<std::uint64_t> kept_bytes() const override {
    return kept_bytes_ ? std::optional(kept_bytes_()) : std::nullopt;
  }

 private:
  OnBatch on_batch_;
  std::function<std::uint64_t()> kept_bytes_;
};

/// Pushes the rows before the earliest fault, in batches of a good size, and then throws that
/// fault. Since later steps see those rows first, the error is always that of the first bad row.
void push(Consumer& consumer, const Task& task, const Batch& batch, const Faults& faults = {});

/// The same for a batch whose row i came from row `origins[i]`, to which a RowError then refers.
void push_selected(Consumer& consumer, const Task& task, const Batch& batch, RowSpan origins,
                   const Faults& faults);

/// Numbers rows so that the numbers grow along the order of the rows, on any layout.
class RowNumbers {
 public:
  explicit RowNumbers(std::size_t threads) : cursors_(threads) {}

  /// For the next `rows` rows of the task's split.
  ColumnPtr next(const Task& task, std::size_t rows);
  /// The same, but only the first. The others count up from it.
  std::int64_t first_of_next(const Task& task, std::size_t rows);

 private:
  struct Cursor {
    std::uint64_t split = 0;
    std::uint64_t rows = 0;
  };
  std::vector<Cursor> cursors_;
};

/// Runs a round of the splits in the ranks' backlogs, and ends it. Collective. Returns whether to
/// go on. If splits fail, all ranks get the error of the first. A backlog's splits must ascend, so
/// that a thread starts none after one that failed, which may have left rows in the consumer.
bool run_round(Job& job, Consumer& consumer, std::unique_ptr<Backlog> backlog,
               const std::function<void(const Task& task)>& work);

/// The same for `count` splits that stay on this rank, and ascend.
bool run_round(Job& job, Consumer& consumer, std::size_t count,
               const std::function<std::uint64_t(std::size_t index)>& split_of,
               const std::function<void(std::size_t index, const Task& task)>& work);

/// Puts many small things in a ledger, in pieces that are few.
template <class Thing, class Write>
void put_in_pieces(Job& job, Ledger& ledger, std::span<Thing> things, Write write) {
  constexpr std::size_t each = 64;
  job.team().for_each((things.size() + each - 1) / each, [&](std::size_t task, std::size_t) {
    Bytes piece;
    for (std::size_t i = task * each; i < std::min((task + 1) * each, things.size()); ++i) {
      write(things[i], piece);
    }
    ledger.put(piece, 0);
  });
}

}  // namespace quern::detail
