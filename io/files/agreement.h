#pragma once

#include <vector>

#include "connector/host.h"
#include "files/listing.h"

namespace quern::detail {

/// The files that `inputs` name, as rank 0 lists them, with the members of archives. Throws if
/// another rank sees other contents in a sample of them. Collective.
std::vector<InputFile> share_listing(Host& host, const std::vector<std::string>& inputs);

}  // namespace quern::detail
