#pragma once

#include <memory>

#include "common/encoder.h"

namespace quern::detail {

/// A table for people to read. The first rows set the widths and decimals; the rest stream.
std::unique_ptr<Encoder> pretty_encoder();

}  // namespace quern::detail
