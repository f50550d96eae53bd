#pragma once

#include <optional>
#include <vector>

#include "quern/clock.h"
#include "series/function.h"

namespace quern::detail {

/// The latest time that is too early for the window at `time`, in the units of its type.
Int128 cutoff(std::int64_t time, Type type, Period span);

/// Holds the rows that windows still need, and finds where each window begins.
/// With a span, the last argument is the time, which ascends, with nulls last.
class Frame {
 public:
  Frame(const std::vector<Type>& types, Extent extent)
      : columns_(types.begin(), types.end()), extent_(extent) {}

  /// Appends rows, and returns the first row of each one's window. These mostly ascend, but a month
  /// before noon of 31 March is earlier than a month before the evening of the 30th.
  RowList append(const Stretch& stretch);

  /// Drops rows that no window can need, if they are at least half of all. Says whether it did.
  bool trim();

  std::size_t rows() const { return columns_[0].size(); }
  const Column& operator[](std::size_t i) const { return columns_[i]; }

  /// 1 for each row that has a null argument, and so is in no window. Empty if none has.
  std::span<const std::uint8_t> gaps() const { return gaps_; }

  /// As in SeriesState.
  std::optional<std::size_t> overlap(const Batch& arguments) const;
  void save(Bytes& out) const;
  void load(WireReader& in);

 private:
  void append_rows(const Batch& batch);
  Batch needed_rows() const;
  std::size_t first_needed(const Column& last_argument, std::size_t begin) const;
  void find_by_time(std::size_t begin, std::span<std::uint32_t> firsts);

  std::vector<Column> columns_;
  std::vector<std::uint8_t> gaps_;
  Extent extent_;
  std::size_t series_begin_ = 0;  // the current series' first row here
  std::size_t cursor_ = 0;        // where the search for a window's first row starts
};

}  // namespace quern::detail
