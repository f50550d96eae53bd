#pragma once

// Values to text, in the one spelling that quern writes.

#include <cstdint>
#include <string>

#include "quern/column.h"

namespace quern::detail {

/// The room that `format_value` needs, which is more than it uses.
constexpr std::size_t format_room = 48;

/// Writes the value with these bits at `out`, and returns its end. A float is the shortest text
/// that reads back the same.
using Formatter = char* (*)(char* out, std::uint64_t bits);

/// For any type but Text.
Formatter formatter_for(Type type);

/// A row of any column, or empty text for null.
std::string value_text(const Column& column, std::size_t row);

}  // namespace quern::detail
