#pragma once

// Any line may bring a new key, so a first pass goes through all of them. It takes the sample too.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "formats/json/line_parser.h"
#include "framing/input.h"

namespace quern::detail {

struct SurveyedFile {
  /// In order of first appearance.
  JsonKeys keys;
  /// By key: its first value of each JsonValue::Kind, cut short.
  std::vector<std::array<std::optional<std::string>, 4>> firsts;
  /// Lines from its start, and from places further and further apart.
  std::string sample;
};

/// Of a pipe it sees only the start. Collective.
std::vector<SurveyedFile> survey_files(Host& host, const RecordInput& input);

}  // namespace quern::detail
