#pragma once

// Text that has no fields: a row is a line, or a whole file.

#include "columns/rows.h"
#include "common/format.h"

namespace quern::detail {

/// These are collective.
OpenedInput open_lines(const InputRequest& request);
OpenedInput open_whole_files(const InputRequest& request);

/// Some of `texts`. One that is not UTF-8 is a fault, if it `is_checked`.
Column column_of_texts(std::span<const std::string_view> texts, RowSpan rows, bool is_checked,
                       Faults& faults);

}  // namespace quern::detail
