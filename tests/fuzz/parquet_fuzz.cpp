// An input is a file. A job on it would wait for the file system's clock, so this has none.

#include "formats/parquet/read/column_cursor.h"
#include "formats/parquet/read/footer.h"
#include "formats/parquet/write/file.h"
#include "fuzz/reading.h"
#include "fuzz/target.h"
#include "kernels/format_value.h"

namespace quern::test {
namespace {

using namespace detail;
using namespace detail::parquet;

ColumnPtr rows_of(const OpenFile& file, const RowGroup& group, const FileColumn& column,
                  std::size_t begin, std::size_t end) {
  Scratch scratch;
  PageStretch stretch;
  Faults faults;
  ColumnCursor cursor(*file.bytes, file.pages_end, group.columns[column.leaf].metadata,
                      column.type);
  cursor.seek(begin, scratch);
  cursor.read(end - begin, stretch, scratch);
  return stretch.convert(all_rows(end - begin), faults);
}

void expect_end_of(const Column& whole, const Column& end, const std::string& otherwise) {
  for (std::size_t row = 0, other = whole.size() - end.size(); row < end.size(); ++row, ++other) {
    expect(end.is_null(row) == whole.is_null(other) &&
               value_text(end, row) == value_text(whole, other),
           otherwise);
  }
}

void check_column(const OpenFile& file, std::size_t number, const FileColumn& column) {
  const RowGroup& group = file.metadata.groups[number];
  // A few bytes can hold very many rows.
  const auto rows = static_cast<std::size_t>(std::min<std::int64_t>(group.rows, 200));
  bounds_of(file, number, column);
  const ColumnPtr whole = rows_of(file, group, column, 0, rows);
  expect_end_of(*whole, *rows_of(file, group, column, rows / 2, rows), "seeking differs");
  if (whole->type() == Type::Instant) {
    offsets_in(column.note, *whole);
  }
  const Batch batch(rows, {whole});
  const auto encoder = start_file({{"x", whole->type(), false, column.type.type.bits}});
  const std::string bytes = encoder->add({&batch, 1}).append(encoder->finish());
  try {
    const InputFile written{in_a_file(bytes, "written"), bytes.size()};
    const OpenFile again = open_file(written, 0);
    expect_end_of(*whole, *rows_of(again, again.metadata.groups[0], again.columns[0], 0, rows),
                  "the writer differs");
  } catch (const Error& error) {
    expect(false, error.what());
  }
}

}  // namespace

void fuzz(std::string_view input) {
  try {
    const InputFile given{in_a_file(input), input.size()};
    const OpenFile file = open_file(given, 0);
    for (std::size_t group = 0; group < file.metadata.groups.size(); ++group) {
      for (const FileColumn& column : file.columns) {
        if (!column.is_nested && file.metadata.groups[group].rows != 0) {
          check_column(file, group, column);
        }
      }
    }
  } catch (const Error&) {
    return;
  }
}

}  // namespace quern::test
