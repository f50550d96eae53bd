#pragma once

// The text of an AsciiIngest format file: the number of items, the number of header lines, and
//
//   ID  TYPE  PREFIX  LENGTH  'SEPARATOR'  NAME  [FUNCTION,FUNCTION(ARG; ARG)...]

#include <optional>
#include <string>
#include <vector>

#include "formats/records/converters.h"

namespace quern::detail {

struct ItemArgument {
  /// A literal less its quotes, or an item's ID.
  std::string text;
  bool is_quoted = false;
  std::optional<std::size_t> item = {};
};

struct ItemCall {
  const Converter* converter;
  std::vector<ItemArgument> arguments;
};

struct FormatItem {
  enum class Kind : char { Data = 'd', Header = 'h', Constant = 'c', Stored = 's' };

  std::string id;
  Kind kind = Kind::Data;
  /// In the format file.
  std::uint64_t line = 0;
  const ItemType* type = nullptr;
  /// Of a header item that is found by its place, from 1.
  std::uint64_t header_line = 0;
  std::uint64_t prefix = 0;
  std::uint64_t length = 0;
  /// The separator, the keyword or the constant.
  std::string quoted;
  /// Empty for SKIP_THIS_COL.
  std::string name;
  std::vector<const Assertion*> assertions;
  std::vector<ItemCall> calls;

  /// Such as `column "mass"` or `item D14`.
  std::string label() const;
  /// The type in which it is read and converted.
  Type working_type() const {
    return type->type == Type::Int64 && !calls.empty() ? Type::Float64 : type->type;
  }
};

struct FormatFile {
  std::string path;
  std::uint64_t header_lines = 0;
  std::vector<FormatItem> items;
};

/// A mistake in the file is a usage Error that gives its line.
FormatFile read_format_file(const std::string& path);

}  // namespace quern::detail
