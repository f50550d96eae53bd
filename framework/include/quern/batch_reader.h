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
/// The job starts when the first batch is asked for, and fails if a type then widens. On one rank
/// it runs only a little ahead of its taker, on a thread of its own. If another job needs the
/// context meanwhile, it stops, and runs once more if its taker goes on; or, if its input may not
/// give the same rows again, it finishes into memory or scratch files. On several ranks it finishes
/// at once.
class BatchReader final : public BatchStream {
 public:
  /// With `holds_all` it runs now, and keeps the rows in memory however many they are. Collective,
  /// as is the first `next`.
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

/// Has a reader's job that is under way finish, so that a job on this context can take its rows.
void finish_reading(Context& context);

}  // namespace quern
