#pragma once

// Parquet stores instants in UTC, but a job's days are those of the clock that they were written
// by. So a note in the footer tells when that clock changes: "INSTANT:OFFSET ...", in nanoseconds
// and seconds. Its key is `offsets_key` and the column's name.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "columns/wire.h"
#include "formats/parquet/metadata.h"

namespace quern::detail::parquet {

constexpr std::string_view offsets_key = "quern.utc_offset.";

/// The first holds from the beginning of time.
using OffsetChanges = std::map<std::int64_t, std::int64_t>;

OffsetChanges parse_offsets(std::string_view note);

/// When each offset has been seen, in the columns of instants that have hidden ones.
class SeenOffsets {
 public:
  void add(const Schema& schema, std::span<const Batch> pieces);
  Bytes save() const;
  void merge(std::string_view saved);

  /// None for a column that is in UTC, or on several clocks at once.
  std::vector<KeyValue> notes(const Schema& schema) const;

 private:
  struct Stretch {
    std::size_t column;
    std::int64_t first;
    std::int64_t last;
    std::int64_t offset;
  };

  void add(const Stretch& stretch);
  void add(std::size_t column, const Column& values, std::span<const std::int64_t> offsets);

  std::map<std::array<std::int64_t, 3>, Stretch> stretches_;  // by column, day and offset
};

}  // namespace quern::detail::parquet
