// The first byte of an input picks the split size, the second the options, and the rest is a file.

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "fuzz/target.h"
#include "io/sequential_parser.h"
#include "quern/error.h"
#include "quern/read.h"
#include "support/text_sink.h"

namespace quern::test {
namespace {

std::string in_a_file(std::string_view text) {
  static const int file = memfd_create("csv", 0);
  expect(ftruncate(file, 0) == 0 && pwrite(file, text.data(), text.size(), 0) == std::ssize(text),
         "cannot write");
  return fmt::format("/proc/self/fd/{}", file);
}

std::string outcome(std::uint64_t split_size, const std::function<Dataset(Context&)>& job) {
  static Context context;
  context.configure({.threads = 1, .memory = 1 << 24, .split_size = split_size});
  try {
    return "rows: " + to_text(job(context));
  } catch (const Error& error) {
    return std::string("error: ") + error.what();
  }
}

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

void compare_routes(std::string_view text, std::uint64_t split_size, unsigned choices) {
  constexpr std::array dialects = {"auto",    "auto",  "default", "trim",
                                   "rfc4180", "excel", "tdf",     "mysql"};
  ReadOptions options{.dialect = dialects[choices % dialects.size()]};
  options.comment = (choices & 8) != 0 ? '#' : '\0';
  options.escape = (choices & 16) != 0 ? std::optional('\\') : std::nullopt;
  options.skip_footer = (choices & 32) != 0 ? std::optional(1) : std::nullopt;
  options.relaxed = (choices & 64) != 0;
  options.date_columns.assign((choices & 128) != 0 ? 1 : 0, "a");
  const std::string path = in_a_file(text);
  const auto by_position = [&](Context& context) { return read(context, {path}, options); };
  const std::string whole = outcome(0, by_position);
  const std::string split = outcome(split_size, by_position);
  expect(whole == split, fmt::format("splits differ:\n{}\n{}", whole, split));
  std::istringstream stream{std::string(text)};
  const std::string streamed =
      outcome(split_size, [&](Context& context) { return read(context, stream, options); });
  expect(whole == streamed || (whole.starts_with("error") && streamed.starts_with("error")),
         fmt::format("a stream differs:\n{}\n{}", whole, streamed));
}

}  // namespace

void fuzz(std::string_view input) {
  if (input.size() >= 2) {
    const std::uint64_t split_size = 1U + static_cast<unsigned char>(input[0]);
    compare_with_reference(input.substr(2), split_size);
    compare_routes(input.substr(2), split_size, static_cast<unsigned char>(input[1]));
  }
}

}  // namespace quern::test
