#pragma once

#include <string>
#include <string_view>

#include "table/commits/manifest.h"

namespace quern::detail {

std::string manifest_text(const Manifest& manifest);

/// Throws if the text is damaged or of a newer format.
Manifest parse_manifest(std::string_view text);

/// Texts that are equal if and only if their subjects are.
std::string definition_text(const TableDefinition& definition);
std::string partition_text(const Partition& partition);

}  // namespace quern::detail
