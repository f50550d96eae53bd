#include "fuzz/reading.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <sstream>

#include "fuzz/target.h"
#include "quern/error.h"
#include "support/text_sink.h"

namespace quern::test {

std::string in_a_file(std::string_view text, const std::string& name) {
  static std::map<std::string, int> files;
  if (!files.contains(name)) {
    files[name] = memfd_create(name.c_str(), 0);
  }
  const int file = files[name];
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

void compare_routes(std::string_view text, std::uint64_t split_size, const ReadOptions& options) {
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

}  // namespace quern::test
