#pragma once

#include <cstdint>
#include <string>

#include "quern/builder.h"
#include "quern/schema.h"

namespace quern {

/// The positions from `begin` up to `end` of a Source: one thread's work at a time.
struct Split {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// Takes the rows of one split. The engine implements it.
class Scan {
 public:
  virtual ~Scan() = default;

  /// Whether the job uses this column of the schema. A batch may hold null for the others.
  virtual bool needs(std::size_t column) const = 0;

  /// Passes the next rows on, a few thousand at a time. Let what it throws pass through.
  virtual void emit(const Batch& batch) = 0;
};

/// Has `add_rows` add rows of `schema` one by one, and emits them in batches.
void emit_rows(const Schema& schema, Scan& scan,
               const std::function<void(BatchBuilder& out)>& add_rows);

/// Where rows come from. Its rows lie at positions from 0 up to `size()`, in a unit of its own
/// choosing, such as bytes or records. The engine cuts that range into splits anywhere, and deals
/// them to ranks and threads. Every rank must construct an equal Source.
class Source {
 public:
  virtual ~Source() = default;

  /// Neither changes during a job.
  virtual Schema schema() const = 0;
  virtual std::uint64_t size() const = 0;

  /// Emits, in order, the rows that start in `split`. Runs on many threads, and may be rerun.
  virtual void read(Split split, Scan& scan) const = 0;

  /// About how many bytes of data one position stands for. It sets the size of splits.
  virtual std::uint64_t bytes_per_position() const { return 1; }

  /// Whether the file at `path` is part of this source, so that no output may replace it.
  virtual bool reads(const std::string& /*path*/) const { return false; }

  /// Lines that change whenever the rows do, such as each file's size and time. A job can resume
  /// from a checkpoint only if there are any.
  virtual std::string fingerprint() const { return {}; }

  /// A few words for the plan and the summary.
  virtual std::string describe() const { return "a source"; }
};

}  // namespace quern
