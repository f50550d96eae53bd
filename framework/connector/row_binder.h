#pragma once

#include "expr/binder.h"

namespace quern::detail {

class Engine;

bool is_aggregate(Engine& engine, const Syntax& syntax);
bool is_series_function(Engine& engine, const Syntax& syntax);

/// For values of single rows, among which aggregates and series functions are a mistake.
Binder row_binder(Engine& engine, const Schema& schema);

}  // namespace quern::detail
