// An input is a file.

#include <fmt/format.h>

#include "formats/parquet/write/file.h"
#include "fuzz/reading.h"
#include "fuzz/target.h"

namespace quern::test {

void fuzz(std::string_view input) {
  const std::string path = in_a_file(input);
  // A few bytes can hold very many rows.
  const auto first_rows = [](Context& context, const std::string& file) {
    return read(context, {file}, {.relaxed = true, .input_format = "parquet"}).limit(300);
  };
  const auto job = [&](Context& context) { return first_rows(context, path); };
  const std::string whole = outcome(1 << 30, job);
  const std::string split = outcome(1000, job);
  outcome(0, [&](Context& context) {
    const Dataset rows = read(context, {path}, {.input_format = "parquet"});
    rows.where("i > 5 or s = 'b' or d < 1").explain();  // which reads the statistics
    return rows.limit(0);
  });
  if (!whole.starts_with("rows") || !split.starts_with("rows")) {
    return;
  }
  expect(whole == split, fmt::format("splits differ:\n{}\n{}", whole, split));
  const std::string again = outcome(0, [&](Context& context) {
    const Batch rows = collect(job(context));
    const std::string bytes =
        detail::parquet::encode_file(rows.schema(), {&rows, rows.rows() != 0 ? 1U : 0U});
    return first_rows(context, in_a_file(bytes, "written"));
  });
  // The names may have been made distinct.
  expect(again.ends_with(whole.substr(whole.find('\n'))) || whole.find('"') != std::string::npos,
         fmt::format("the writer differs:\n{}\n{}", whole, again));
}

}  // namespace quern::test
