#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "series/frame.h"

namespace quern::detail {

/// A tally, as in tallies.h, that keeps the window's floats in order. They lie in short lists, so
/// that a change moves few of them, and a cursor stays at the list that had the last result.
class QuantileTally {
 public:
  explicit QuantileTally(double q) : q_(q) {}

  void start(const Frame& frame, std::size_t results) {
    values_ = frame[0].floats();
    out_ = Column(Type::Float64, results);
  }

  void clear() {
    lists_.resize(1);
    lists_[0].clear();
    count_ = cursor_ = before_cursor_ = 0;
  }

  void add(std::size_t row) {
    constexpr std::ptrdiff_t half = 256;
    const double value = values_[row] + 0.0;
    const std::size_t index = list_for(value);
    List& list = lists_[index];
    list.insert(std::ranges::upper_bound(list, value), value);
    ++count_;
    before_cursor_ += index < cursor_ ? 1U : 0U;
    if (std::ssize(list) == 2 * half) {
      List upper(list.begin() + half, list.end());
      list.resize(half);
      lists_.insert(lists_.begin() + static_cast<std::ptrdiff_t>(index) + 1, std::move(upper));
      cursor_ += index < cursor_ ? 1U : 0U;
    }
  }
  void add_oldest(std::size_t row) { add(row); }

  void remove(std::size_t row) {
    const std::size_t index = list_for(values_[row]);
    List& list = lists_[index];
    list.erase(std::ranges::lower_bound(list, values_[row]));
    --count_;
    before_cursor_ -= index < cursor_ ? 1U : 0U;
    if (list.empty() && lists_.size() > 1) {
      lists_.erase(lists_.begin() + static_cast<std::ptrdiff_t>(index));
      cursor_ -= index < cursor_ ? 1U : 0U;
    }
  }

  static bool is_stale() { return false; }

  void write(std::size_t i, Faults& /*faults*/) {
    const double place = static_cast<double>(count_ - 1) * q_;
    const auto index = static_cast<std::size_t>(place);
    const double share = place - std::trunc(place);
    const double below = at(index);
    const double result = share == 0 ? below : interpolate(below, at(index + 1), share);
    out_.floats()[i] = result;
    if (std::isnan(result)) {
      write_null(i);
    }
  }
  void write_null(std::size_t i) { out_.set_null(i); }
  Column finish() { return std::move(out_); }

 private:
  using List = std::vector<double>;

  // The first that ends at the value or above it, else the last.
  std::size_t list_for(double value) const {
    const auto ends_below = [value](const List& list) { return list.back() < value; };
    return static_cast<std::size_t>(
        std::partition_point(lists_.begin(), lists_.end() - 1, ends_below) - lists_.begin());
  }

  double at(std::size_t index) {
    while (before_cursor_ > index) {
      before_cursor_ -= lists_[--cursor_].size();
    }
    while (before_cursor_ + lists_[cursor_].size() <= index) {
      before_cursor_ += lists_[cursor_++].size();
    }
    return lists_[cursor_][index - before_cursor_];
  }

  double q_;
  std::span<const double> values_;
  std::vector<List> lists_{List()};  // None is empty, unless it is the only one.
  std::size_t count_ = 0;
  std::size_t cursor_ = 0;  // which may lie just past the lists
  std::size_t before_cursor_ = 0;
  Column out_;
};

}  // namespace quern::detail
