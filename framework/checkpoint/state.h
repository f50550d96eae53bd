#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "columns/fault.h"
#include "columns/wire.h"

namespace quern::detail {

enum class SavedKind : std::uint8_t {
  Run,      ///< sorted rows or partial results
  Part,     ///< a finished file of a table
  Rejects,  ///< bad rows
  Groups,   ///< the partial results that a rank is still adding to
  Counts,   ///< of a rank, for the summary
};

/// The others are written anew by each save.
inline bool is_lasting(SavedKind kind) { return kind < SavedKind::Groups; }

/// Bytes in a file that one rank wrote for one save.
struct SavedPiece {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint32_t save = 0;
  std::uint32_t rank = 0;
  SavedKind kind = SavedKind::Run;
};

/// How far a scan has come. Its splits stay as they were cut, so rows keep their numbers.
struct Bookmark {
  std::uint64_t split_size = 0;  ///< 0 at the start
  std::uint64_t next = 0;        ///< split or stream
  std::uint64_t next_row = 0;    ///< where the first row of that split starts
  double fraction = 0;
};

/// All that a save consists of. It is the same on all ranks.
struct SavedState {
  /// Lines that are equal for runs of one job on the same inputs.
  std::string identity;
  std::uint32_t saves = 0;
  std::vector<Retyping> retypings = {};
  /// What the rows were for, in lines that may depend on the input's final types.
  std::string target = {};
  Bookmark bookmark = {};
  /// Once a merge is under way: a key, all rows below which are in finished files.
  Batch merged_below = Batch();
  std::vector<SavedPiece> pieces = {};
  /// Of an import: what marks the last run's files in the table, and whether that run has ended.
  std::string receipt = {};
  bool is_done = false;

  Bytes bytes() const;
  /// Throws if another version of quern wrote them.
  static SavedState of(std::string_view bytes);
};

}  // namespace quern::detail
