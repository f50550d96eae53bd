#pragma once

// Samples are a batch of keys. Its last column has the bytes of the rows that each stands for.

#include "shuffle/key_ranges.h"

namespace quern::detail {

/// One in every `step_bytes`, of which the first lies at `first_part` of that, from 0 to 1.
Batch samples_of(const RoundRows& rows, const SortKeys& keys, std::size_t step_bytes,
                 double first_part);

/// Sorts samples, and has fewer stand for them if they are past a limit.
Batch thinned(const Batch& samples, const SortKeys& keys, std::size_t most_rows,
              std::size_t most_bytes);

/// Ranges that give each owner its share of the bytes that sorted `samples` stand for.
KeyRanges ranges_by(const Batch& samples, const std::vector<double>& shares);

}  // namespace quern::detail
