
#include "common/encoded_output.h"
#include "format_list.h"
#include "formats/json/jsonl.h"

namespace quern::detail {

void add_json_formats(Formats& formats) {
  formats.push_back(encoded_format("jsonl", {".jsonl"}, jsonl_encoder));
}

}  // namespace quern::detail
