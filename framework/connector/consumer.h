#pragma once

// The rows of every step are a sequence of numbered splits. They are made in rounds: in each, the
// threads of all ranks work on some consecutive splits, and then the ranks meet. A split's batches
// come in order, on one thread. Order among rows is that of their splits, so it does not depend on
// who made them or when.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "columns/order.h"
#include "quern/batch.h"

namespace quern::detail {

class Checkpoint;
class Journal;

constexpr std::uint64_t no_limit = ~std::uint64_t{0};

struct Task {
  std::uint64_t split;
  std::size_t thread;
};

class Consumer {
 public:
  virtual ~Consumer() = default;

  /// Runs on many threads. The batch is not empty. A RowError refers to one of its rows.
  virtual void consume(const Task& task, const Batch& batch) = 0;

  /// May come on one thread, beside a round's first splits: for long work that the last has left.
  virtual void catch_up() noexcept {}

  /// After the last batch of a split, on its thread.
  virtual void end_split(const Task& /*task*/) {}

  /// Collective. Returns false, on all ranks, once it wants no more rows.
  virtual bool end_round() { return true; }

  /// Called instead of `end_round` when `split` has failed. Collective. Returns true if the rows
  /// up to the failure are all that it wants, so that the failure does not count.
  virtual bool end_early(std::uint64_t /*split*/) { return false; }

  /// Whether it keeps a round's rows until the round ends, so that rounds must be small.
  virtual bool holds_rounds() const { return false; }

  /// Whether it puts them end to end, and so moves or holds fewer if a rank's splits are in a row.
  virtual bool joins_splits() const { return false; }

  /// If it keeps this rank's rows for a merge: how many bytes of them that will read one after the
  /// other. Between rounds.
  virtual std::optional<std::uint64_t> kept_bytes() const { return std::nullopt; }

  /// Whether it only keeps its batches, and so gains nothing from ones that fit the cache.
  virtual bool takes_long_batches() const { return false; }

  /// Whether each split costs it so much that they should be long. They then depend on no layout.
  virtual bool wants_long_splits() const { return false; }
};

/// What a sink wants of its rows.
struct Intake {
  /// Default: all. The others may be absent.
  std::vector<bool> columns = {};
  bool needs_order = true;
  /// If set, the rows come sorted so, and each rank gets about `round_bytes` of consecutive ones in
  /// a round.
  std::optional<SortKeys> sorted_by = {};
  std::uint64_t round_bytes = 0;
};

/// The checkpoint of a job, if it has one, and the sink's part of it.
struct Saving {
  Checkpoint* checkpoint = nullptr;
  Journal* journal = nullptr;
};

/// Where a job's rows end. The calls are `prepare`, then a Consumer's, then `flush` and `commit`.
/// A job that starts over calls `prepare` again, and after a failure anywhere comes `abort`.
class BatchSink : public Consumer {
 public:
  /// The same on all ranks that run one job.
  virtual std::string_view kind() const { return typeid(*this).name(); }
  /// Not empty if it keeps a Journal, which then serves only sinks that give the same here. For the
  /// others the engine saves the rows, and passes them on again.
  virtual std::string journal_kind() const { return {}; }
  /// Whether a second commit of the same rows does no harm.
  virtual bool may_commit_twice() const { return true; }
  /// Collective.
  virtual Intake prepare(const Schema& schema, const Saving& saving) = 0;
  /// For work that can be put off. It comes between `prepare` and `flush`, on the main thread,
  /// while the rank waits for others. Returns whether it has done some, which must take only a
  /// moment.
  virtual bool fill_wait() noexcept { return false; }
  /// Collective.
  virtual void flush() {}
  /// On rank 0.
  virtual void commit() {}
  virtual void abort() noexcept {}
};

}  // namespace quern::detail
