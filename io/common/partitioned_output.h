#pragma once

#include "common/format.h"

namespace quern::detail {

/// A folder with a level of KEY=VALUE folders for each of `WriteOptions::partition_by`, and in the
/// last of them files of `format`. Collective.
OpenedOutput partitioned_output(const OutputRequest& request, const Format& format);

}  // namespace quern::detail
