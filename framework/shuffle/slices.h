#pragma once

#include <memory>

#include "shuffle/key_ranges.h"

namespace quern::detail {

/// A rank's rows of one round, cut at sampled keys into slices of about equal bytes.
///
/// A slice unpacks its own part of a packed piece, which so never leaves the thread's cache.
class Slices {
 public:
  Slices() = default;
  /// Rows that are equal in so many first keys are a series. If all series are short, it cuts none.
  Slices(Team& team, RoundRows rows, const SortKeys& keys, std::size_t series_keys,
         std::size_t count);

  /// Sorted pieces that are still to be merged. Once a slice, on any thread.
  Pieces take(std::size_t slice);

  /// Makes a further slice, which must have whole series, and returns its number.
  std::size_t add(Pieces pieces);

  /// Whether no other slice, of any rank or round, can have rows of its series.
  bool has_whole_series(std::size_t slice) const {
    return (first_whole_ <= slice && slice < ranges_.owners.back()) || slice >= packed_.size();
  }

  /// The keys of a row in the first series after a slice, unless that is the last one with rows.
  std::optional<Batch> key_after(std::size_t slice) const { return ranges_.key_after(slice); }

 private:
  /// A slice's rows in a packed piece, and a few on either side.
  struct Part {
    std::shared_ptr<const PackedPiece> piece;
    std::size_t begin;
    std::size_t end;
  };

  void cut_packed(Team& team, RoundRows& rows);

  KeyRanges ranges_;
  SortKeys cutting_keys_;
  std::vector<Pieces> pieces_;
  std::vector<std::vector<Part>> packed_;
  std::size_t first_whole_ = 0;
};

}  // namespace quern::detail
