#pragma once

#include "table/definition.h"

namespace quern::detail {

/// Such as `symbol = "KO", date = 2024-05-06`, for a row of the key's columns.
std::string key_text(const TableDefinition& definition, const Batch& keys, std::size_t row);

/// For such a row.
Error repeated_key(const TableDefinition& definition, const Batch& keys, std::size_t row);

}  // namespace quern::detail
