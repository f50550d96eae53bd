#pragma once

#include "formats/parquet/read/page_values.h"
#include "formats/parquet/read/value_type.h"

namespace quern::detail::parquet {

/// A value that quern has no room for is null, and a fault. NaN is only null.
Column to_column(const ValueType& type, const RawValues& raw, Faults& faults);

}  // namespace quern::detail::parquet
