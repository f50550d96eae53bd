#pragma once

#include "columns/descriptor.h"
#include "files/destination.h"

namespace quern::detail {

/// Writes in order to something that cannot take bytes back, such as a pipe. It holds back the
/// first mebibyte. After a new start, it checks the bytes that it has already written and skips
/// them. `stream` is open on rank 0 only; `name` is for messages.
std::unique_ptr<Destination> output_stream(Descriptor stream, std::string name);

}  // namespace quern::detail
