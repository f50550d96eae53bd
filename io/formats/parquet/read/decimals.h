#pragma once

#include "formats/parquet/read/page_values.h"
#include "formats/parquet/read/value_type.h"

namespace quern::detail::parquet {

/// As `to_column`: what the same digits would give in CSV.
Column decimal_column(const ValueType& type, const RawValues& raw, Faults& faults);

}  // namespace quern::detail::parquet
