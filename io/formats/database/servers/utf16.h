#pragma once

#include <string>
#include <string_view>

namespace quern::detail {

/// Throws an Error unless `text` is UTF-8.
std::u16string to_utf16(std::string_view text);

/// Half a surrogate pair becomes three bytes that are not UTF-8, so that it is refused later.
std::string from_utf16(std::u16string_view text);

}  // namespace quern::detail
