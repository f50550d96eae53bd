#pragma once

#include <memory>
#include <optional>

#include "quern/dataset.h"

namespace quern {

/// Rows that their taker asks for, a batch at a time.
class BatchStream {
 public:
  virtual ~BatchStream() = default;

  virtual Schema schema() = 0;
  /// At least one row; nothing at the end.
  virtual std::optional<Batch> next() = 0;
};

/// Gives every rank all rows of a dataset, in order, within the context's memory.
///
/// On one rank the job runs only a little ahead of its taker, on a thread of its own. If it must
/// start over once rows have gone out, it fails. Any other job on the context first has it finish,
/// into memory or scratch files. On several ranks it finishes at once.
class BatchReader final : public BatchStream {
 public:
  /// With `holds_all` it finishes at once, and keeps the rows in memory however many they are.
  /// Collective.
  explicit BatchReader(const Dataset& rows, bool holds_all = false);
  BatchReader(const BatchReader&) = delete;
  BatchReader& operator=(const BatchReader&) = delete;
  /// Does not use the context. A job that is not over ends with the context's next one.
  ~BatchReader() override;

  Schema schema() override;
  std::optional<Batch> next() override;

  /// Whether `next` would return without using the context. For any thread.
  bool is_ready() const;
  /// Once the job has finished. For any thread.
  std::optional<Summary> summary() const;
  /// Ends the job now, if it is not over.
  void stop();

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace quern
