// What the engine offers to Sources that know their rows' bounds and order, beyond the public
// interface: they hear what a job needs, and cut their own splits.
#pragma once

#include "quern/error.h"
#include "runtime/operator.h"
#include "runtime/text_source.h"

namespace quern::detail {

struct ScanRequest {
  /// Rows that fail these may be left out.
  std::vector<ExprPtr> conditions;
  std::vector<bool> columns;
  bool needs_order = true;
  /// As for Operator::split_by, with the column that `can_split_by` accepted.
  bool is_split_by_key = false;
  /// Leaves out rows that lie outside its one row, too. It has all columns, or none.
  Bounds range = {};
  /// If set, it is cut as when `usual_rows` was this.
  std::uint64_t split_rows = 0;
};

class StoredSplits {
 public:
  virtual ~StoredSplits() = default;

  virtual std::size_t size() const = 0;
  virtual std::uint64_t usual_rows() const = 0;

  /// About how much memory the rows of the largest take.
  virtual std::uint64_t largest_bytes() const = 0;

  /// Passes on a split's rows, and returns how many stored bytes it read. Runs on many threads.
  virtual std::uint64_t read(std::size_t split,
                             const std::function<void(const LazyRows&)>& on_rows) const = 0;
};

class StoredSource : public Source {
 public:
  /// Collective.
  virtual std::unique_ptr<StoredSplits> cut(const ScanRequest& request) const = 0;

  /// The same for the calling thread alone.
  virtual std::unique_ptr<StoredSplits> cut_alone(const ScanRequest& request) const = 0;

  /// Lines that say what `cut` would skip and merge.
  virtual std::string explain(const ScanRequest& request) const = 0;

  virtual bool can_split_by(std::size_t column) const = 0;

  /// As for Operator::sorted_rows, but with no `look_up`.
  virtual std::optional<SortedRows> sorted_rows(const std::vector<std::size_t>& keys) const = 0;

  void read(Split /*split*/, Scan& /*scan*/) const final {
    throw Error("a table cuts its own splits");
  }
};

OperatorPtr scan_stored(Engine& engine, std::shared_ptr<const StoredSource> source);

}  // namespace quern::detail
