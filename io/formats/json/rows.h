#pragma once

#include "formats/json/line_parser.h"
#include "framing/format.h"
#include "typing/typed_columns.h"

namespace quern::detail {

struct JsonFile {
  JsonKeys keys;
  /// For each column, its key, if the file has it.
  std::vector<std::optional<std::uint32_t>> sources;
  /// Whether a key that the survey has not met would be a column that is missing.
  bool must_know_keys = true;
};

/// The rows of a block of lines. The result refers to all arguments.
std::unique_ptr<Records> json_rows(const RecordBytes& block, const JsonFile& file,
                                   const TypedColumns& columns);

/// A value as CSV would spell it.
std::string_view usual_spelling(JsonValue::Kind kind, std::string_view text);

}  // namespace quern::detail
