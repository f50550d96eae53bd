#include "exec/run_maker.h"

#include <algorithm>
#include <utility>

#include "shuffle/sort.h"

namespace quern::detail {

void RunMaker::add(const Batch& batch, const ColumnPtr& order) {
  Faults faults;
  const Batch inputs = inputs_of(grouping_, batch, order, faults);
  if (most_held_rows_ != 0 && inputs.bytes() < limits_.run_bytes) {
    held_.append(inputs);
    if (held_.view().rows() >= most_held_rows_ || held_.view().bytes() >= limits_.run_bytes) {
      sort_held_rows();
    }
  } else {
    add_to_table(inputs);
  }
  if (!faults.empty()) {
    throw RowError(earliest(faults));
  }
}

void RunMaker::add_to_table(const Batch& inputs) {
  table_.add_inputs(inputs);
  rows_in_table_ += inputs.rows();
  const std::size_t bytes = table_.bytes();
  if (bytes < next_look_) {
    return;
  }
  const bool saturates = will_saturate();
  if (const std::size_t room =
          saturates ? std::max(limits_.most_table_bytes, limits_.run_bytes) : limits_.run_bytes;
      bytes < room) {
    next_look_ = std::min(2 * bytes, room);
  } else {
    most_held_rows_ = 2 * table_.groups();
    choose_way(rows_in_table_, table_.groups());
    runs_.add_run(take_table());
  }
}

// If keys come at random, the share of new ones falls in a straight line as the table grows, and is
// 0 when it has them all. Keys that drift with time look the same at first, but that end recedes.
bool RunMaker::will_saturate() {
  const auto rows = static_cast<double>(rows_in_table_);
  const auto groups = static_cast<double>(table_.groups());
  const Look early = std::exchange(last_look_, {rows, groups});
  const double early_share = early.groups / std::max(early.rows, 1.0);
  const double late_share = (groups - early.groups) / std::max(rows - early.rows, 1.0);
  if (late_share >= early_share) {
    return false;
  }
  const double all = early.groups / 2 + groups / 2 * early_share / (early_share - late_share);
  last_look_.foreseen_groups = all;
  const bool do_keys_drift = late_share > 0.5 && all > 1.25 * early.foreseen_groups;
  return !do_keys_drift && 2 * all < static_cast<double>(limits_.expected_rows) &&
         all * static_cast<double>(table_.bytes()) <
             groups * static_cast<double>(limits_.most_table_bytes);
}

void RunMaker::merge(const Batch& partials) {
  table_.merge(partials);
  if (table_.bytes() >= std::max(next_look_, limits_.run_bytes)) {
    runs_.add_run(take_table());
  }
}

Batch RunMaker::take_table() {
  next_look_ = limits_.run_bytes / 4;
  rows_in_table_ = 0;
  last_look_ = {};
  return table_.take_partials();
}

Batch RunMaker::take_partials() {
  sort_held_rows();
  return take_table();
}

void RunMaker::flush() { runs_.add_run(take_partials()); }

void RunMaker::choose_way(std::size_t rows, std::size_t groups) {
  constexpr std::size_t rows_worth_a_table = 3;
  if (rows >= rows_worth_a_table * groups || groups < batch_rows) {
    most_held_rows_ = 0;
  }
}

// A stretch of rows at a time, which stays in the cache until it is stored.
void RunMaker::sort_held_rows() {
  const Batch inputs = held_.view();
  if (inputs.rows() == 0) {
    return;
  }
  const SortKeys keys = leading_keys(grouping_.keys.size());
  const RowList order = sort_rows(inputs, keys);
  std::size_t groups = 0;
  Run run;
  for (RowSpan rest = order; !rest.empty();) {
    const RowSpan later = rest.subspan(std::min(batch_rows, rest.size()));
    const std::uint32_t last = rest[rest.size() - later.size() - 1];
    const auto end = std::ranges::find_if(later, [&](std::uint32_t row) {
      return compare_rows(inputs, row, inputs, last, keys) != 0;
    });
    const Batch stretch = take(inputs, RowSpan(rest.begin(), end));
    const RowList starts = key_starts(stretch, keys);
    runs_.extend(run, partials_of_sorted(grouping_, stretch, starts));
    groups += starts.size();
    rest = rest.subspan(stretch.rows());
  }
  runs_.add_run(std::move(run));
  choose_way(inputs.rows(), groups);
  held_.clear();
}

}  // namespace quern::detail
