#pragma once

#include <memory>

#include "quern/write.h"
#include "records/format.h"
#include "text/encoder.h"

namespace quern::detail {

/// Records in the layout of `options.schema`. Throws a usage Error if it describes none.
std::unique_ptr<RecordFormat> binary_format(const ReadOptions& options);

/// `rows`, which have the columns that `options.schema` stores, as the integers, floats and texts
/// of their fields. A value that would not read back the same makes its row bad.
Dataset as_binary_fields(const Dataset& rows, const WriteOptions& options);

/// For the rows of `as_binary_fields`.
std::unique_ptr<Encoder> binary_encoder(const WriteOptions& options);

}  // namespace quern::detail
