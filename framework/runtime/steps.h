#pragma once

// The operators. Each is defined in a file of its own.

#include <memory>
#include <string>
#include <vector>

#include "aggregate/combiner.h"
#include "quern/dataset.h"
#include "quern/sink.h"
#include "quern/source.h"
#include "runtime/operator.h"
#include "runtime/series_order.h"
#include "series/asof.h"
#include "series/function.h"

namespace quern::detail {

OperatorPtr scan(Engine& engine, std::shared_ptr<Source> source);

/// Keeps the rows for which `condition` is true, as early in `input` as it can.
OperatorPtr filter(Engine& engine, OperatorPtr input, const ExprPtr& condition);

/// Keeps those rows, and counts the others as left out for `reason`.
OperatorPtr counted_filter(Engine& engine, OperatorPtr input, ExprPtr condition,
                           std::string reason);

/// As `Dataset::expect`. `explain` gets the values of `shown`.
OperatorPtr expect(Engine& engine, OperatorPtr input, ExprPtr condition, std::vector<ExprPtr> shown,
                   std::function<Error(const Batch&)> explain);

struct Watcher {
  std::function<void(const Batch& groups)> check;
  /// Gives the groups by a job of its own, for a job that resumes and so sees only some rows.
  std::function<Batch()> regroup;
};

/// As `Dataset::watch`.
OperatorPtr watch(Engine& engine, OperatorPtr input, Grouping grouping, Watcher watcher);

/// A column of `schema` for each expression.
OperatorPtr project(OperatorPtr input, std::vector<ExprPtr> columns, Schema schema);

OperatorPtr without_hidden(OperatorPtr input);

/// The keys, then the aggregates, sorted by key.
OperatorPtr group(Engine& engine, OperatorPtr input, Grouping grouping, Schema schema);

/// Ties keep their order. With a checkpoint, which its consumer has claimed for `input`, it saves
/// its runs, and then after rounds of the merge how far the consumer has come.
OperatorPtr sort(Engine& engine, OperatorPtr input, SortKeys keys,
                 Checkpoint* checkpoint = nullptr);

OperatorPtr limit(Engine& engine, OperatorPtr input, std::uint64_t rows);

OperatorPtr map(OperatorPtr input, Schema schema, MapFunction function);

/// The keys, then `results`, sorted by key. `function` sees the first `width` columns.
OperatorPtr reduce(Engine& engine, OperatorPtr input, std::size_t width, SeriesOrder order,
                   Schema results, ReduceFunction function);

struct SeriesColumn {
  SeriesFunction function;
  std::size_t index;  ///< of the input's column, absent so far, that it fills
};

/// Sorts the rows into series, and computes `columns` in turn along each.
OperatorPtr series_pass(Engine& engine, OperatorPtr input, SeriesOrder order, bool is_backward,
                        std::vector<SeriesColumn> columns);

struct JoinInput {
  OperatorPtr rows;
  std::vector<std::size_t> keys;
  bool keeps_unmatched;
};

/// The left's columns and one of its own, then the same for the right. Keys have equal types.
OperatorPtr join(Engine& engine, JoinInput left, JoinInput right);

/// The left's columns and then the right's, sorted by keys. The last key is the time.
OperatorPtr asof_join(Engine& engine, JoinInput left, JoinInput right, AsofRule rule);

/// Runs `input` into `sink`, up to but not including the commit. Collective.
void write_rows(Engine& engine, OperatorPtr input, Sink& sink);

}  // namespace quern::detail
