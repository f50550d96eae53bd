// The first byte of an input picks the split size, the second the options, and the rest is a file.

#include <fmt/format.h>

#include <array>

#include "fuzz/reading.h"
#include "fuzz/target.h"
#include "io/sequential_parser.h"

namespace quern::test {
namespace {

// The reference knows neither UTF-8 nor guessing, so it gets ASCII after enough plain rows.
void compare_with_reference(std::string_view bytes, std::uint64_t split_size) {
  std::string text = "a,b,c\n";
  for (int row = 0; row < 51; ++row) {
    text += "k,,\n";
  }
  for (const char byte : bytes) {
    text += static_cast<char>(byte & 0x7F);
  }
  const std::string path = in_a_file(text);
  const std::string actual = outcome(split_size + 8, [&](Context& context) {
    return read(context, {path},
                {.delimiter = ',',
                 .header = true,
                 .skip = 0,
                 .skip_footer = 0,
                 .types = {{"*", Type::Text}}});
  });
  const SequentialParser parser(text);
  const auto line = parser.bad_line();
  expect(line ? actual.starts_with(fmt::format("error: {}:{}: ", path, *line))
              : actual == "rows: " + parser.as_text(),
         fmt::format("the reference differs (bad line {}):\n{}", line.value_or(0), actual));
}

ReadOptions options_for(unsigned choices) {
  constexpr std::array dialects = {"auto",    "auto",  "default", "trim",
                                   "rfc4180", "excel", "tdf",     "mysql"};
  ReadOptions options{.dialect = dialects[choices % dialects.size()]};
  options.comment = (choices & 8) != 0 ? '#' : '\0';
  options.escape = (choices & 16) != 0 ? std::optional('\\') : std::nullopt;
  options.skip_footer = (choices & 32) != 0 ? std::optional(1) : std::nullopt;
  options.relaxed = (choices & 64) != 0;
  options.date_columns.assign((choices & 128) != 0 ? 1 : 0, "a");
  return options;
}

}  // namespace

void fuzz(std::string_view input) {
  if (input.size() >= 2) {
    const std::uint64_t split_size = 1U + static_cast<unsigned char>(input[0]);
    compare_with_reference(input.substr(2), split_size);
    compare_routes(input.substr(2), split_size, options_for(static_cast<unsigned char>(input[1])));
  }
}

}  // namespace quern::test
