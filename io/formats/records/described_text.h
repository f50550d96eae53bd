#pragma once

#include "framing/format.h"
#include "quern/read.h"

namespace quern::detail {

/// Lines as `options.format_file` describes them. Their last column is whether its assertions hold.
std::unique_ptr<RecordFormat> described_format(Host& host, const ReadOptions& options);

}  // namespace quern::detail
