#pragma once

#include <memory>

#include "common/encoder.h"
#include "expr/expr.h"
#include "framing/format.h"
#include "quern/write.h"

namespace quern::detail {

/// Records in the layout of `options.schema`. Throws a usage Error if it describes none.
std::unique_ptr<RecordFormat> binary_format(const ReadOptions& options);

/// The columns that `options.schema` stores, as the integers, floats and texts of their fields. A
/// value that would not read back the same makes its row bad.
Selected binary_fields(const Schema& schema, const WriteOptions& options);

/// For the rows of `binary_fields`.
std::unique_ptr<Encoder> binary_encoder(const WriteOptions& options);

}  // namespace quern::detail
