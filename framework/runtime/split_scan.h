#pragma once

// What the two ways to read a Source share: by position, and as streams.

#include <exception>
#include <vector>

#include "checkpoint/checkpoint.h"
#include "runtime/selection.h"

namespace quern::detail {

constexpr std::uint64_t nowhere = ~std::uint64_t{0};

struct BadRow {
  std::uint64_t split;
  std::uint64_t position;
  std::string cause;
  std::string text;
  Place place = {};
};

/// One run of a scan.
struct ScanRun {
  Engine& engine;
  const Schema& schema;
  TextInput* input;  ///< if the Source is one of text
  Selection selection;
  Consumer& consumer;
  Checkpoint* checkpoint;  ///< if the job saves its progress

  RejectLog* rejects() const;

  Bookmark start() const {
    return checkpoint != nullptr ? checkpoint->state().bookmark : Bookmark();
  }

  /// Adds rows whose places are known to the log, and to the checkpoint.
  void log(const std::vector<BadRow>& rows) const;
  void restore_rejects() const;

  /// Gives rank 0 all ranks' rows of the splits up to `last`, in order. Collective.
  std::vector<BadRow> gather(const std::vector<BadRow>& own, std::uint64_t last) const;

  /// Throws what all ranks must hear of the first failed split, whose rank alone passes its
  /// exception. If that is a bad row whose place is still to be found, returns it. Collective.
  InputError share_failure(const std::exception_ptr& exception) const;
};

/// Takes the rows of one split from its Source.
class SplitScan final : public LazyScan {
 public:
  SplitScan(const ScanRun& run, Task task) : run_(run), task_(task) {}

  bool needs(std::size_t column) const override {
    return column < run_.schema.size() && run_.selection.uses(column);
  }
  void emit(const Batch& batch) override;
  void emit_lazily(const TextRows& rows) override;
  void reject(std::uint64_t position, Fault fault, std::string_view text) override;
  void starts_at(std::uint64_t position) override { start_ = position; }
  void ends_at(std::uint64_t position) override { end_ = position; }
  void count_left_out(const std::string& reason, std::uint64_t rows) override;
  void count_replaced(const std::string& column, std::uint64_t values) override;

  /// After the Source is done with a split of so many bytes.
  void finish(std::uint64_t bytes);

  std::uint64_t start() const { return start_; }
  std::uint64_t end() const { return end_; }
  std::vector<BadRow>& rejected() { return rejected_; }

 private:
  void set_aside(std::uint64_t position, Fault fault, std::string_view text);
  std::optional<Retyping> retyping_for(const Fault& fault) const;

  const ScanRun& run_;
  Task task_;
  std::uint64_t rows_ = 0;
  std::uint64_t start_ = nowhere;
  std::uint64_t end_ = nowhere;
  std::vector<BadRow> rejected_;
};

/// Reads a StreamSource into the run's consumer. Collective.
void scan_streams(const ScanRun& run, const StreamSource& source);

/// The same for any other Source.
void scan_positions(const ScanRun& run, Source& source);

}  // namespace quern::detail
