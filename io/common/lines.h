#pragma once

// The loop behind every format that writes a row as a line.

#include <string>
#include <string_view>
#include <vector>

#include "quern/batch.h"

namespace quern::detail {

/// What tells one such format from another.
struct LineStyle {
  /// For each column, what precedes its value.
  std::vector<std::string> before;
  std::string line_end;
  /// A few bytes at most.
  std::string_view null;

  /// Whether texts, dates and times always stand in double quotes, as in JSON. Floats that are not
  /// finite then do too, as JSON has no such numbers.
  bool quotes_all_but_numbers = false;

  /// Appends any text. To save time, it is not called for a plain one: a text that is not empty,
  /// holds no `special` byte, and has no space at either end.
  void (*append_text)(std::string_view text, std::string& out) = nullptr;
  std::string special;
  /// Bytes outside these are special too.
  unsigned char least_plain = 0;
  unsigned char greatest_plain = 0xFF;
};

/// Appends a line for each row from `begin` up to `end`.
void append_lines(const Batch& batch, std::size_t begin, std::size_t end, const LineStyle& style,
                  std::string& out);

}  // namespace quern::detail
