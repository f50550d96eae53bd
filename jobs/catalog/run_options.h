#pragma once

// The options of running and writing. Their setters write to the argument, which must outlive them.

#include "catalog/option.h"
#include "quern/checkpoint.h"

namespace quern::catalog {

OptionGroup output_options(WriteOptions& options);
OptionGroup running_options(Settings& settings);
OptionGroup checkpoint_options(CheckpointOptions& options);

/// Throws a usage Error if they make no sense.
void check(const CheckpointOptions& options);

}  // namespace quern::catalog
