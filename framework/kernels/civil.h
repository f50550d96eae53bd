#pragma once

#include <cstdint>
#include <span>

namespace quern::detail {

enum class CivilPart : std::uint8_t { Year, Quarter, Month, Day };

/// That part of each date.
void civil_parts(CivilPart part, std::span<const std::int64_t> days, std::int64_t* out);

}  // namespace quern::detail
