#pragma once

#include <memory>

#include "common/encoder.h"

namespace quern::detail {

/// A JSON object a line. A name that repeats gets a suffix: "_2", "_3" and so on.
std::unique_ptr<Encoder> jsonl_encoder();

}  // namespace quern::detail
