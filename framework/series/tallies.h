#pragma once

// A tally is what a moving function knows of the rows in its window, which are rows of a Frame.
// Rows leave oldest first. They enter as the newest, or with `add_oldest` as the oldest.
//
// Results are collected between `start` and `finish`; `write` or `write_null` makes each one.

#include <deque>
#include <string>
#include <utility>

#include "aggregate/ranking.h"
#include "aggregate/statistics.h"
#include "series/frame.h"

namespace quern::detail {

/// Exact sums, so that nothing remains of a value that has left.
template <class Formula>
class MomentTally {
 public:
  /// If `type` is int64, the formula is the sum of such a column.
  MomentTally(Type type, std::string written) : type_(type), written_(std::move(written)) {}

  void start(const Frame& frame, std::size_t results) {
    columns_ = {&frame[0], &frame[Formula::columns - 1]};
    out_ = Storage::uninitialized(type_, results);
  }

  void clear() {
    state_ = {};
    outliers_.clear();
  }
  void add(std::size_t row) { change<1>(row); }
  [[gnu::noinline]] void add_oldest(std::size_t row) { change<1>(row); }
  void remove(std::size_t row) { change<-1>(row); }

  /// Whether it may be faster after it is cleared and filled again, on a grid for today's values.
  bool is_stale() const { return outliers_.count != 0; }

  void write(std::size_t i, Faults& faults) {
    if (std::is_same_v<Formula, Sum> && type_ == Type::Int64) {
      write_sum(out_, i, state_.integer_sum(), written_, faults);
      return;
    }
    const double result =
        outliers_.count == 0 ? Formula::of(state_) : with_outliers<Formula>(state_, outliers_);
    Storage::words(out_)[i] = std::bit_cast<std::uint64_t>(result);
    if (std::isnan(result)) {
      write_null(i);
    }
  }
  void write_null(std::size_t i) { out_.set_null(i); }
  Column finish() { return std::move(out_); }

 private:
  template <int Times>
  [[gnu::always_inline]] void change(std::size_t row) {
    if (!state_.template add<Times>(Formula::row_of(columns_.data(), row))) [[unlikely]] {
      outliers_.add(Formula::row_of(columns_.data(), row), Formula::products, Times);
    }
  }

  Type type_;
  std::string written_;
  typename Formula::State state_;
  Outliers outliers_;
  std::array<const Column*, 2> columns_{};
  Column out_;
};

/// The rows that rank above all later ones, oldest first. So the first is the best of all.
class BestTally {
 public:
  explicit BestTally(Ranking ranking) : ranking_(ranking) {}

  void start(const Frame& frame, std::size_t results) {
    values_ = &frame[0];
    best_.resize(results);
  }

  void clear() { queue_.clear(); }
  void add(std::size_t row) {
    while (!queue_.empty() && !beats(queue_.back(), row)) {
      queue_.pop_back();
    }
    queue_.push_back(static_cast<std::uint32_t>(row));
  }
  void add_oldest(std::size_t row) {
    if (queue_.empty() || beats(row, queue_.front())) {
      queue_.push_front(static_cast<std::uint32_t>(row));
    }
  }
  void remove(std::size_t row) {
    if (queue_.front() == row) {
      queue_.pop_front();
    }
  }

  static bool is_stale() { return false; }

  void write(std::size_t i, Faults& /*faults*/) { best_[i] = queue_.front(); }
  void write_null(std::size_t i) {
    best_[i] = static_cast<std::uint32_t>(values_->size() - best_.size() + i);
    nulls_.push_back(static_cast<std::uint32_t>(i));
  }

  Column finish() {
    Column out = take(*values_, std::exchange(best_, {}));
    for (const std::uint32_t i : std::exchange(nulls_, {})) {
      out.set_null(i);
    }
    return out;
  }

 private:
  bool beats(std::size_t a, std::size_t b) const {
    return ranking_.compare(*values_, a, *values_, b) > 0;
  }

  Ranking ranking_;
  std::deque<std::uint32_t> queue_;
  const Column* values_ = nullptr;
  RowList best_;
  RowList nulls_;
};

}  // namespace quern::detail
