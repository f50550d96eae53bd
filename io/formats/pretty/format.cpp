
#include "common/encoded_output.h"
#include "format_list.h"
#include "formats/pretty/pretty.h"

namespace quern::detail {

void add_pretty_formats(Formats& formats) {
  formats.push_back(encoded_format("pretty", {}, pretty_encoder));
}

}  // namespace quern::detail
