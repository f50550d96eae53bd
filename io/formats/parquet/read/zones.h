#pragma once

#include <map>
#include <string>

#include "formats/parquet/metadata.h"
#include "quern/column.h"

namespace quern::detail::parquet {

/// By column, the zones that Arrow's or pandas' notes give its instants, such as "Asia/Tokyo" or
/// "+09:00". Parquet itself has none.
std::map<std::string, std::string> zones_of(const FileMetadata& file);

/// The seconds by which the zone's clock is ahead of UTC at each instant. No zone is UTC.
Column offsets_in(const std::string& zone, const Column& instants);

}  // namespace quern::detail::parquet
