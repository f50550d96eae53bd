#pragma once

// Random batches, and their rows as plain values that the standard library can compare.

#include <string>
#include <variant>
#include <vector>

#include "columns/order.h"
#include "columns/rows.h"
#include "support/random.h"

namespace quern::test {

using Value = std::variant<std::int64_t, double, std::string, std::monostate>;  // null is greatest
using Row = std::vector<Value>;

std::vector<Type> random_types(Random& random);
Batch random_batch(Random& random, const std::vector<Type>& types, std::size_t rows);

std::vector<Row> rows_of(const Batch& batch);
detail::RowList by_stable_sort(const std::vector<Row>& rows, const detail::SortKeys& keys);

}  // namespace quern::test
