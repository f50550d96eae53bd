#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "columns/wire.h"
#include "expr/binder.h"
#include "quern/context.h"
#include "quern/source.h"

namespace quern::detail {

/// Batches that a rank keeps, within its memory or in scratch files, to read them later.
class Spool : public Source {
 public:
  virtual void add(const Batch& rows) = 0;
};

/// All that a Source or a Sink may ask of the engine that runs it. For the main thread.
class Host {
 public:
  using Work = std::function<void(std::size_t task)>;

  struct Failure {
    std::size_t task;
    std::exception_ptr exception;
  };

  virtual ~Host() = default;

  virtual const Settings& settings() const = 0;
  virtual std::size_t rank() const = 0;
  virtual std::size_t ranks() const = 0;
  virtual std::string node_name() const = 0;
  /// The most threads of any rank. Rounds have one shape on all ranks, and it follows from this.
  virtual std::size_t most_threads() const = 0;
  /// About what a rank may hold of one round's rows.
  virtual std::size_t round_bytes() const = 0;

  // These are collective, and throw on all ranks once one has failed.

  /// Runs `work`, which makes collective calls, so that all ranks return or all throw one error.
  virtual void together(const std::function<void()>& work) = 0;
  virtual std::uint64_t min(std::uint64_t value) = 0;
  virtual std::uint64_t sum(std::uint64_t value) = 0;
  /// Rank 0's bytes.
  virtual Bytes broadcast(Bytes bytes) = 0;
  /// Every rank's bytes, which should be few, by rank.
  virtual std::vector<Bytes> all_gather(const Bytes& bytes) = 0;
  /// Folds all ranks' values into one, in their order. Unlike a gather, that can stay small.
  virtual Bytes combine(Bytes value,
                        const std::function<void(Bytes& value, std::string_view later)>& fold) = 0;
  /// Sends `outgoing[r]` to rank r, and returns what each rank sent here.
  virtual std::vector<Bytes> exchange(std::vector<Bytes> outgoing) = 0;
  /// Deals `count` tasks to the threads of all ranks, and gives each rank all results in order.
  virtual std::vector<std::uint64_t> share_out(
      std::size_t count, const std::function<std::uint64_t(std::size_t task)>& work) = 0;

  /// Runs tasks on this rank's threads. Returns the first that threw; all before it have finished.
  virtual std::optional<Failure> try_each(std::size_t count, const Work& work) = 0;

  virtual std::shared_ptr<Spool> spool(Schema schema) = 0;

  /// For values of single rows, among which aggregates and series functions are a mistake.
  virtual Binder row_binder(const Schema& schema) const = 0;
};

}  // namespace quern::detail
