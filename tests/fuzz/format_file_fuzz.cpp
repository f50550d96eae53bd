// The first byte of an input picks the split size and the second the options. A format file
// follows, then a tilde, and then the data.

#include "fuzz/reading.h"
#include "fuzz/target.h"

namespace quern::test {

void fuzz(std::string_view input) {
  const std::size_t tilde = input.find('~', 2);
  if (tilde == std::string_view::npos) {
    return;
  }
  const ReadOptions options{.relaxed = (input[1] & 2) != 0,
                            .format_file = in_a_file(input.substr(2, tilde - 2), "format"),
                            .greedy = (input[1] & 1) != 0};
  compare_routes(input.substr(tilde + 1), 1U + static_cast<unsigned char>(input[0]), options);
}

}  // namespace quern::test
