#pragma once

// The operators. Each is defined in a file of its own.

#include <memory>
#include <string>
#include <vector>

#include "aggregate/combiner.h"
#include "quern/sink.h"
#include "quern/source.h"
#include "runtime/operator.h"

namespace quern::detail {

OperatorPtr scan(Engine& engine, std::shared_ptr<Source> source);

/// Keeps the rows for which `condition` is true, as early in `input` as it can.
OperatorPtr filter(Engine& engine, OperatorPtr input, const ExprPtr& condition);

/// Keeps those rows, and counts the others as left out for `reason`.
OperatorPtr counted_filter(Engine& engine, OperatorPtr input, ExprPtr condition,
                           std::string reason);

/// A column of `schema` for each expression.
OperatorPtr project(OperatorPtr input, std::vector<ExprPtr> columns, Schema schema);

OperatorPtr without_hidden(OperatorPtr input);

/// The keys, then the aggregates, sorted by key.
OperatorPtr group(Engine& engine, OperatorPtr input, Grouping grouping, Schema schema);

/// Runs `input` into `sink`, up to but not including the commit. Collective.
void write_rows(Engine& engine, OperatorPtr input, Sink& sink);

}  // namespace quern::detail
