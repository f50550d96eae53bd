#pragma once

// The stage above every Source that gives a declared schema its defaults, formulas and checks.

#include <vector>

#include "quern/column_spec.h"
#include "quern/dataset.h"

namespace quern::detail {

/// Throws a usage Error if `spec` contradicts itself or holds a malformed expression.
void check_spec(const ColumnSpec& spec);

/// One row, with a column for each constant. A constant may use those before it.
Batch evaluate_constants(Engine& engine, const std::vector<Constant>& constants);

/// The columns of `specs` and then `constants`. The visible columns of `rows` are those of `specs`
/// that have no formula, in order. With no `specs`, they all stay.
Dataset apply_rules(const Dataset& rows, std::vector<ColumnSpec> specs, Batch constants);

}  // namespace quern::detail
