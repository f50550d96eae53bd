#pragma once

// A format file's assertions and converters, compiled to expressions.

#include "connector/host.h"
#include "expr/expr.h"
#include "formats/records/format_file.h"

namespace quern::detail {

struct ItemStep {
  /// One row of a literal, or else the item whose values these are.
  struct Operand {
    ColumnPtr literal;
    std::size_t item = 0;
  };

  /// Its columns are the value so far and then the operands.
  ExprPtr formula;
  std::vector<Operand> operands;
  /// If it looks back, where the operand's last value is carried.
  std::optional<std::size_t> slot = {};
};

struct CompiledItem {
  /// One for each assertion, on the value as read.
  std::vector<ExprPtr> conditions;
  std::vector<ItemStep> steps;
  /// For an S item, where its result is carried.
  std::optional<std::size_t> slot = {};
  /// Whether it needs the rows in order.
  bool carries = false;
};

struct ItemProgram {
  /// A mistake, such as a cycle, is a usage Error that gives its line.
  ItemProgram(Host& host, FormatFile parsed);

  FormatFile file;
  std::vector<CompiledItem> compiled;  ///< by item
  std::size_t slots = 0;
};

/// The greatest integer up to which a real holds every one.
constexpr std::int64_t last_exact_integer = (std::int64_t{1} << 53) - 1;

}  // namespace quern::detail
