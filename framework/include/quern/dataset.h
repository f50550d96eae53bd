#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "quern/context.h"
#include "quern/schema.h"
#include "quern/sink.h"
#include "quern/source.h"
#include "quern/summary.h"

namespace quern {

namespace detail {
class Plan;
}  // namespace detail

class Grouped;

/// Rows in a definite order, as a plan that has not run yet. Copies are cheap, and each step
/// returns a new dataset. A step throws at once if its expressions do not fit the columns.
/// All ranks build the same datasets and make the same calls to `write`.
class Dataset {
 public:
  explicit Dataset(std::shared_ptr<const detail::Plan> plan);

  /// The columns. A type that was inferred from a sample may still widen while the job runs.
  Schema schema() const;

  /// Keeps the rows for which `condition` is true.
  Dataset where(std::string_view condition) const;

  /// Like `where`, and the summary counts the other rows as left out for `reason`. Unlike
  /// `where` it excuses no bad value: a later `where` may run first, and sees those rows too.
  Dataset require(std::string_view condition, std::string_view reason) const;

  /// Computes columns, such as "symbol, close - open as gain". `*` stands for all of them.
  Dataset select(std::string_view columns) const;

  /// Groups by `keys`, such as "symbol, year(date) as year". Null is a key like any other.
  Grouped group_by(std::string_view keys) const;

  /// One row of aggregates over all rows.
  Dataset aggregate(std::string_view columns) const;

  const std::shared_ptr<const detail::Plan>& plan() const { return plan_; }

 private:
  std::shared_ptr<const detail::Plan> plan_;
};

class Grouped {
 public:
  /// A row a group, sorted by key: the keys, then `columns`, such as "count(*) as days".
  Dataset aggregate(std::string_view columns) const;

 private:
  friend class Dataset;
  Grouped(Dataset rows, std::string_view keys) : rows_(std::move(rows)), keys_(keys) {}

  Dataset rows_;
  std::string keys_;
};

/// The rows of `source`.
Dataset read(Context& context, const std::shared_ptr<Source>& source);

/// Runs the plan into `sink`. Collective: it returns on all ranks or throws one Error on all.
Summary write(const Dataset& dataset, Sink& sink);

/// `name` as it must be written in an expression to mean a column.
std::string quote_name(std::string_view name);

/// `text` as a literal in an expression.
std::string quote_text(std::string_view text);

/// Throws a usage Error that points at the mistake, unless `expression` is well formed.
void check_syntax(std::string_view expression);

}  // namespace quern
