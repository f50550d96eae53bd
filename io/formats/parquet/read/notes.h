#pragma once

#include <map>
#include <string>

#include "formats/parquet/metadata.h"
#include "formats/parquet/offsets.h"
#include "quern/column.h"

namespace quern::detail::parquet {

/// What Arrow, pandas or quern has noted of a column, and Parquet itself has no way to say.
struct ColumnNote {
  /// Of instants, such as "Asia/Tokyo" or "+09:00".
  std::string zone;
  /// Or else, from which instant on each offset holds.
  OffsetChanges offsets;
  /// Of durations, such as "seconds".
  std::string unit;
};

/// By column.
std::map<std::string, ColumnNote> notes_of(const FileMetadata& file);

/// The seconds by which the column's clock is ahead of UTC at each instant; 0 if nothing is noted.
Column offsets_in(const ColumnNote& note, const Column& instants);

}  // namespace quern::detail::parquet
