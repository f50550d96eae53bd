#pragma once

#include "common/format.h"
#include "quern/dataset.h"

namespace quern::detail {

/// `rows`, which are `opened`, with a column for each key of their files' folders that the files
/// themselves lack. It is computed from the path, so a filter on it leaves whole files out.
/// Collective.
Dataset with_folder_columns(Context& context, const Dataset& rows, const OpenedInput& opened,
                            const InputRequest& request);

}  // namespace quern::detail
