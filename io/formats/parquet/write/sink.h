#pragma once

#include "common/format.h"

namespace quern::detail::parquet {

/// One file, whose row groups the threads of all ranks encode. Collective.
OpenedOutput create_file(const OutputRequest& request);

}  // namespace quern::detail::parquet
