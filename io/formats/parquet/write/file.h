#pragma once

#include <memory>
#include <span>

#include "common/encoder.h"
#include "formats/parquet/metadata.h"
#include "formats/parquet/offsets.h"
#include "quern/batch.h"

namespace quern::detail::parquet {

constexpr std::size_t group_rows = 1 << 17;

/// The visible columns, which come first, with no name twice, as other readers need it.
Schema stored_schema(Schema schema);

/// Appends the rows to `out`, as one row group. The result's offsets are in `out`.
RowGroup append_group(const Schema& schema, std::span<const Batch> pieces, std::string& out);

/// All that follows the row groups.
std::string footer_of(const Schema& schema, std::vector<RowGroup> groups,
                      std::vector<KeyValue> notes);

/// As in a Format.
std::unique_ptr<FileEncoder> start_file(const Schema& schema);

/// Makes a group's offsets count from so many bytes earlier.
void move_by(RowGroup& group, std::uint64_t bytes);

}  // namespace quern::detail::parquet
