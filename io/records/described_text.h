#pragma once

#include "quern/read.h"
#include "records/format.h"

namespace quern::detail {

/// The rows of text that `options.format_file` describes. `stream`, if given, stands for the one
/// file.
Dataset read_described_text(Context& context, std::vector<InputFile> files,
                            const ReadOptions& options, std::istream* stream);

}  // namespace quern::detail
