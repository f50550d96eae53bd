#pragma once

// The types, assertions and converters of format files, in quern's own terms.

#include <cstdint>
#include <string_view>

#include "quern/schema.h"

namespace quern::detail {

struct ItemType {
  std::string_view name;
  Type type;
  std::uint8_t bits = 64;
  /// Of integers.
  std::int64_t least = 0;
  std::int64_t most = 0;
};

struct Assertion {
  std::string_view name;
  /// On the value v as it was read.
  std::string_view condition;
  bool takes_text = false;
  /// Whether only a value that was spelt NaN can fail, which is null like an empty one.
  bool is_about_nan = false;
};

struct Converter {
  std::string_view name;
  /// A letter for each argument: n for a number, t for text, v for either as the item is, and c for
  /// numbers if all are numbers and else text.
  std::string_view arguments;
  /// The new value, from the value v and the arguments a, b and c.
  std::string_view formula;
  /// The items that it applies to: n, t, or v for both kinds.
  char item = 'n';
  /// Whether it takes any number of arguments, one after the other.
  bool repeats = false;
  /// Whether a is the argument's value in the row before.
  bool looks_back = false;
};

/// Names are in any case. These throw an Error that suggests the nearest.
const ItemType& item_type_named(std::string_view name);
const Converter& converter_named(std::string_view name);

/// A null pointer unless `name` is an assertion's, or starts as one does and so is a slip.
const Assertion* assertion_named(std::string_view name);

}  // namespace quern::detail
