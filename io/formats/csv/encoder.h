#pragma once

#include <memory>

#include "common/encoder.h"

namespace quern::detail {

/// A header, then a line a row. Text is quoted where quern's own reader could mistake it.
std::unique_ptr<Encoder> csv_encoder();
std::unique_ptr<Encoder> tsv_encoder();

/// CSV with a byte order mark, and an apostrophe before whatever could start a formula.
std::unique_ptr<Encoder> excel_encoder();

}  // namespace quern::detail
