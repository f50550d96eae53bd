// The first byte of an input picks the split size, and the rest is a reply.

#include "fuzz/reading.h"
#include "fuzz/target.h"

namespace quern::test {

void fuzz(std::string_view input) {
  if (input.empty()) {
    return;
  }
  const ReadOptions options{.dialect = "bpipe"};
  const std::string_view reply = input.substr(1);
  compare_routes(reply, 1U + static_cast<unsigned char>(input[0]), options);
  if (!reply.empty() && reply.find("END-OF-DATA") == std::string_view::npos) {
    const auto job = [&](Context& context) { return read(context, {in_a_file(reply)}, options); };
    expect(outcome(0, job).starts_with("error"), "a reply with no end was read");
  }
}

}  // namespace quern::test
