#pragma once

// Hard values for aggregates and series functions, and their results by MPFR and plain loops.

#include <span>
#include <string>
#include <string_view>

#include "expr/call.h"
#include "quern/batch.h"
#include "support/random.h"

namespace quern::test {

/// Values with many ties and some nulls. Floats come in stretches: prices, values that cancel, and
/// huge, tiny and infinite ones. Integers reach both ends of their range.
Column hard_values(Random& random, Type type, std::size_t rows);

/// A call whose arguments are the columns `x` and `y` of these types, or constants.
/// It points into `syntax`.
detail::Call bind_call(const detail::Syntax& syntax, Type x, Type y);

/// The rows of `rows` in which no column of `batch` is null.
std::vector<std::uint32_t> complete_rows(const Batch& batch, std::span<const std::uint32_t> rows);

/// A row as text, which tells -0 from 0.
std::string shown(const Column& column, std::size_t row);

/// The least or greatest of these rows of `column`, none of them null, as `shown` gives it.
std::string extreme(const Column& column, std::span<const std::uint32_t> rows, bool greatest);

/// sum, mean, var, std, cov, corr, beta or weighted_mean of these rows, none of them null, by the
/// definition and with one rounding; NaN for null.
double exact_statistic(std::string_view name, const Batch& batch,
                       std::span<const std::uint32_t> rows);

/// Whether a row is within `ulps` of `expected`, or null where that is NaN.
bool is_near(const Column& column, std::size_t row, double expected, int ulps);

}  // namespace quern::test
