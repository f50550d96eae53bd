// What conditions say about rows that have not been read.
#pragma once

#include <optional>
#include <vector>

#include "expr/expr.h"

namespace quern::detail {

/// A row for each of some stretches of rows. An absent column is unknown, and a null means that the
/// stretch has only nulls there.
struct Bounds {
  Batch least;
  Batch greatest;
};

/// Whether a row of one stretch may equal a row of another, in the columns that both know.
bool overlap(const Bounds& a, std::size_t i, const Bounds& b, std::size_t j);

/// For each stretch, false only if none of its rows passes all `conditions`.
std::vector<bool> may_pass(const std::vector<ExprPtr>& conditions, const Bounds& bounds);

/// Values among which `column` must be for a row to pass, if the conditions list them.
std::optional<Column> listed_values(const std::vector<ExprPtr>& conditions, std::size_t column);

/// Whether bounds on `column` can rule rows out.
bool is_bounded(const std::vector<ExprPtr>& conditions, std::size_t column);

}  // namespace quern::detail
