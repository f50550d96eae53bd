#pragma once

// A running plan is a tree of Operators, each of which pushes its rows into a Consumer.
//
// The rows of every operator are a sequence of numbered splits. They are made in rounds: in each,
// the threads of all ranks work on some consecutive splits, and then the ranks meet. A split's
// batches come in order, on one thread. Order among rows is that of their splits, so it does not
// depend on who made them or when.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "expr/bounds.h"
#include "quern/source.h"

namespace quern::detail {

class Checkpoint;
class Engine;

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

  /// After the last batch of a split, on its thread.
  virtual void end_split(const Task& /*task*/) {}

  /// Collective. Returns false, on all ranks, once it wants no more rows.
  virtual bool end_round() { return true; }

  /// Called instead of `end_round` when `split` has failed. Collective. Returns true if the rows
  /// up to the failure are all that it wants, so that the failure does not count.
  virtual bool end_early(std::uint64_t /*split*/) { return false; }

  /// Whether it keeps a round's rows until the round ends, so that rounds must be small.
  virtual bool holds_rounds() const { return false; }
};

/// What a consumer needs of an operator, which may do less work accordingly.
struct Demand {
  std::vector<bool> columns;
  std::uint64_t limit = no_limit;  ///< only this many first rows are used
  bool needs_order = true;
  /// If set, a sort gives each rank about this many bytes of consecutive rows in a round.
  std::uint64_t round_bytes = 0;
};

/// Rows that are stored sorted by the first of some keys, so that any thread can look keys up.
struct SortedRows {
  /// Of the keys, in each stored piece.
  Bounds bounds;
  std::vector<std::uint64_t> rows;
  /// Passes on, in order, at least the rows whose keys lie within the one row of `range`.
  std::function<void(const Bounds& range, const std::vector<bool>& columns,
                     const std::function<void(const Batch&)>& on_rows)>
      look_up;
};

class Operator {
 public:
  explicit Operator(Schema schema) : schema_(std::move(schema)) {}
  virtual ~Operator() = default;

  const Schema& schema() const { return schema_; }

  /// Offers a filter on this operator's rows. Returns true if it will apply it.
  virtual bool absorb(const ExprPtr& /*condition*/) { return false; }

  /// Asks for splits that hold whole values of `column`, in ascending order, and that are small
  /// enough to keep. The rows of each value keep their order. Returns true if it will give such.
  virtual bool split_by(std::size_t /*column*/) { return false; }

  /// Asks for only the rows that `checkpoint` does not cover, and for saves between rounds.
  /// Returns true if it will do so.
  virtual bool resume_from(Checkpoint& /*checkpoint*/) { return false; }

  /// Its rows, if they are stored so.
  virtual std::optional<SortedRows> sorted_rows(const std::vector<std::size_t>& /*keys*/) const {
    return std::nullopt;
  }

  /// The steps up to this one, a line each.
  virtual std::string explain() const = 0;

  /// Pushes all rows. Collective. Columns that are not in demand may be absent.
  virtual void run(const Demand& demand, Consumer& consumer) = 0;

 private:
  Schema schema_;
};

using OperatorPtr = std::unique_ptr<Operator>;

/// A recipe for operators. It is followed anew for each attempt, as a Source's types may widen.
class Plan {
 public:
  using Sources = std::vector<std::shared_ptr<Source>>;

  Plan(Engine& engine, Sources sources, std::function<OperatorPtr()> build)
      : engine_(engine), sources_(std::move(sources)), build_(std::move(build)) {}

  Engine& engine() const { return engine_; }
  const Sources& sources() const { return sources_; }
  OperatorPtr build() const { return build_(); }

 private:
  Engine& engine_;
  Sources sources_;
  std::function<OperatorPtr()> build_;
};

/// Thrown on all ranks at once, after a Source has corrected a guess: the job must start over.
struct StartOver {};

}  // namespace quern::detail
