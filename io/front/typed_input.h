#pragma once

#include "quern/read.h"

namespace quern::detail {

/// Gives the rows of a Source that has types of its own the columns, types and meanings that
/// `options` ask for, as the reader of text does while it reads. Collective.
Dataset as_declared(const Dataset& stored, const ReadOptions& options);

}  // namespace quern::detail
