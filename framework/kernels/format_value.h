#pragma once

// Values to text, in the one spelling that quern writes.

#include <array>
#include <cstdint>
#include <span>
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

/// A value's text, in a slot that can be copied without a loop.
struct ValueText {
  static constexpr std::size_t longest = 30;

  std::array<char, format_room - 1> bytes;
  std::uint8_t size;
};

/// The same as a Formatter on each of `values`, with no call a value.
void format_values(Type type, std::span<const std::uint64_t> values, ValueText* out);

/// Widened float32s, moved to the doubles that print as they would: 0.1 for 0.10000000149011612.
Column as_float32_prints(Column values);

/// A row of any column, or empty text for null.
std::string value_text(const Column& column, std::size_t row);

}  // namespace quern::detail
