// The first byte of an input picks the split size, and the rest is a file. Each split parses its
// first line anew, so small ones hold the comparison of lines to simdjson.

#include "fuzz/reading.h"
#include "fuzz/target.h"

namespace quern::test {

void fuzz(std::string_view input) {
  if (!input.empty()) {
    const auto choices = static_cast<unsigned char>(input[0]);
    compare_routes(input.substr(1), 1U + choices % 128U,
                   {.relaxed = choices >= 128, .input_format = "jsonl"});
  }
}

}  // namespace quern::test
