#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "quern/builder.h"
#include "quern/schema.h"

namespace quern {

namespace detail {
class RejectLog;
struct Retyping;
struct ScanRequest;
struct SourceTraits;
class Splits;
}  // namespace detail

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

  /// False if no row passes the job's filters whose values lie from `least` up to `greatest`, so
  /// that such rows need not be read. Each is one row of the schema, with null pointers for columns
  /// whose range is not known.
  virtual bool may_pass(const Batch& least, const Batch& greatest) const = 0;

  /// How many more rows of this split the job can use. A source may emit more.
  virtual std::uint64_t wanted_rows() const = 0;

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

  // The rest is for quern's own libraries, whose types are in connector/splits.h.

  virtual detail::SourceTraits traits() const;
  /// For one scan. Collective among the request's ranks. Default: ranges of positions, for `read`.
  virtual std::unique_ptr<detail::Splits> cut(const detail::ScanRequest& request);
  /// Lines that say what `cut` would skip or merge.
  virtual std::string explain(const detail::ScanRequest& /*request*/) const { return {}; }
  /// Corrects a type that was a guess. Collective.
  virtual void retype(const detail::Retyping& /*retyping*/) {}
  /// A null pointer if a bad row ends the job.
  virtual detail::RejectLog* rejects() { return nullptr; }
};

}  // namespace quern
