#pragma once

#include "columns/order.h"

namespace quern::detail {

/// How rows form series, in columns of a step.
struct SeriesOrder {
  SortKeys keys;
  SortKeys along;

  bool operator==(const SeriesOrder&) const = default;

  /// Sorts by series, and then along each or against it. Ties go by the column of `row_numbers`.
  SortKeys sort_keys(std::size_t row_numbers, bool is_backward) const {
    SortKeys all = keys;
    for (const SortKey& key : along) {
      all.push_back({key.column, key.descending != is_backward, key.nulls_first != is_backward});
    }
    all.push_back({row_numbers, is_backward});
    return all;
  }
};

}  // namespace quern::detail
