#pragma once

#include "quern/read.h"
#include "quern/write.h"
#include "sql/statement.h"

namespace quern::detail {

/// `options` as the arguments of `read(...)` change them.
ReadOptions with_named(ReadOptions options, const std::vector<NamedOption>& named);

/// Those in the brackets of a `copy`.
WriteOptions copy_options(const std::vector<NamedOption>& named);

}  // namespace quern::detail
