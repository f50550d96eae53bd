#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "columns/fault.h"
#include "columns/wire.h"

namespace quern::detail {

/// Bytes in the file that one rank wrote for one ledger and save.
struct SavedPiece {
  std::uint64_t save = 0;
  std::uint64_t ledger = 0;
  std::uint64_t rank = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
  std::uint64_t number = 0;  ///< which its maker gave it
};

/// What a Ledger holds.
struct LedgerEntry {
  std::string kind;
  std::uint64_t id = 0;
  bool is_done = false;
  Bytes mark = {};
  /// For each save that added pieces, a piece that lists them. So the state stays small.
  std::vector<SavedPiece> lists = {};

  bool is_blank() const { return !is_done && mark.empty() && lists.empty(); }
};

struct SourceRetyping {
  std::size_t source;
  Retyping retyping;
};

/// All that a save consists of. It is the same on all ranks.
struct SavedState {
  /// Lines that are equal for runs of one job on the same inputs.
  std::string identity;
  std::uint64_t saves = 0;
  std::vector<SourceRetyping> retypings = {};
  /// What the rows were for, in lines that may depend on the input's final types.
  std::string target = {};
  /// By path. None if nothing is saved.
  std::map<std::string, LedgerEntry> ledgers = {};
  std::uint64_t ledgers_made = 0;
  /// The scans that have ended, and how much of all inputs has been read.
  std::uint64_t scans = 0;
  double fraction = 0;
  /// Of an import: what marks the last run's files in the table, and whether that run has ended.
  std::string receipt = {};
  bool is_done = false;
  /// Whether a run came to commit an output that must not be added twice, and has no receipt.
  bool may_have_committed = false;

  Bytes bytes() const;
  /// Throws if another version of quern wrote them.
  static SavedState of(std::string_view bytes);
};

}  // namespace quern::detail
