#pragma once

// The one scan of any Source, and the two feeds that bring it its splits.

#include <exception>
#include <vector>

#include "checkpoint/checkpoint.h"
#include "connector/splits.h"
#include "exec/job.h"
#include "exec/selection.h"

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
  Job& job;
  const Schema& schema;
  Source& source;
  const SourceTraits& traits;
  const ScanRequest& request;
  Selection selection;
  Consumer& consumer;

  /// A null pointer if a bad row ends the job.
  RejectLog* rejects() const;

  /// Adds rows whose places are known to the log, and to the checkpoint.
  void log(const std::vector<BadRow>& rows) const;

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
  bool may_pass(const Batch& least, const Batch& greatest) const override;
  std::uint64_t wanted_rows() const override;
  void emit(const Batch& batch) override;
  void emit_unplaced(const LazyRows& rows) override;
  void emit_lazily(const TextRows& rows) override;
  void reject(std::uint64_t position, Fault fault, std::string_view text) override;
  void starts_at(std::uint64_t position) override { start_ = position; }
  void ends_at(std::uint64_t position) override { end_ = position; }
  void count_left_out(const std::string& reason, std::uint64_t rows) override;
  void count_replaced(const std::string& column, std::uint64_t values) override;

  /// After the Source is done with a split of so many bytes.
  void finish(std::uint64_t bytes);
  /// After it has failed. What it has read counts, as a limit may end the job before the fault.
  void give_up();

  std::uint64_t start() const { return start_; }
  std::uint64_t end() const { return end_; }
  std::vector<BadRow>& rejected() { return rejected_; }

 private:
  void count(std::uint64_t bytes);
  void set_aside(std::uint64_t position, Fault fault, std::string_view text);

  const ScanRun& run_;
  Task task_;
  std::uint64_t rows_ = 0;
  std::uint64_t start_ = nowhere;
  std::uint64_t end_ = nowhere;
  std::uint64_t first_position_ = nowhere;  // of the rows of text so far
  std::uint64_t last_position_ = 0;
  std::vector<BadRow> rejected_;
};

/// What a round of a scan has come to.
struct ScanRound {
  /// The first split that has failed on any rank, once all before it have been read.
  std::uint64_t failed = nowhere;
  /// Its exception, on the rank that read it.
  std::exception_ptr failure = nullptr;
};

/// Has the threads of all ranks read the splits of a scan, a round at a time. Collective.
class Feed {
 public:
  virtual ~Feed() = default;

  virtual bool is_over() const = 0;
  /// Also logs the rows that are set aside.
  virtual ScanRound read_round() = 0;
  /// After a round that the consumer has taken: saves if that is due. Returns the part of the input
  /// that has been read, if that is known.
  virtual std::optional<double> end_round() = 0;
};

/// Each goes on from what the ledger holds. Its mark begins with the size of the splits.
///
/// For splits that any rank can read by their number.
std::unique_ptr<Feed> dealt_feed(const ScanRun& run, Splits& splits, Ledger& ledger);
/// For splits that are streams.
std::unique_ptr<Feed> stream_feed(const ScanRun& run, const Splits& splits, Ledger& ledger);

}  // namespace quern::detail
