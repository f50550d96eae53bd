#pragma once

#include <optional>
#include <string>

#include "quern/schema.h"

namespace quern {

/// One column of a declared schema: where it comes from, and what must hold of it.
struct ColumnSpec {
  std::string name;
  /// Default: what the values or the formula show.
  std::optional<StoredType> type = {};

  /// Its name in the input. Default: `name`, or its place if the input names no columns.
  std::string source = {};
  /// Its place in the input, from 0, instead of `source`.
  std::optional<std::size_t> position = {};
  /// The pattern of its dates or times, such as "HHmmssSSS".
  std::string format = {};
  /// Computes it instead, from the columns that are read, the constants and earlier formulas.
  std::string formula = {};

  /// Replaces a null. It is spelt as quern writes values, and needs `type`.
  std::optional<std::string> default_value = {};
  /// A null makes the row bad, even if the job does not use the column.
  bool required = false;
  /// So does this condition, if it is false.
  std::string check = {};

  /// The bytes of a text field in a binary record.
  std::size_t width = 0;
};

/// A column of one value, such as {"day", "today()"}.
struct Constant {
  std::string name;
  std::string expression;
};

}  // namespace quern
