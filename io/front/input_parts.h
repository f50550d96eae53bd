#pragma once

#include <string>
#include <vector>

#include "common/format.h"

namespace quern::detail {

/// Consecutive inputs of one format, which one Source reads.
struct InputPart {
  const Format* format;
  /// For messages. It is the input itself, if the format claims that by its name.
  std::string name;
  std::vector<InputFile> files = {};
};

/// Lists the inputs, and finds their formats. Collective.
std::vector<InputPart> parts_of(Host& host, const std::vector<std::string>& inputs,
                                const ReadOptions& options);

/// The same for a stream that has no name.
InputPart stream_part(const ReadOptions& options);

}  // namespace quern::detail
