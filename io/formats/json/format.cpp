
#include "common/encoded_output.h"
#include "format_list.h"
#include "formats/json/encoder.h"
#include "formats/json/input.h"

namespace quern::detail {

void add_json_formats(Formats& formats) {
  Format& json =
      formats.emplace_back(encoded_format("jsonl", {".jsonl", ".ndjson"}, jsonl_encoder));
  json.input_extensions = {".jsonl", ".ndjson", ".json"};
  json.is_nameable = true;
  json.open = open_json_lines;
}

}  // namespace quern::detail
