#pragma once

#include "formats/database/database.h"
#include "formats/database/target.h"
#include "quern/write.h"

namespace quern::detail {

/// For rows that fit `target`. `database` is a null pointer on all ranks but 0. The arguments must
/// outlive the result.
std::unique_ptr<Sink> database_sink(const Database* database, const SqlAddress& address,
                                    const SqlTarget& target, ImportMode mode);

}  // namespace quern::detail
