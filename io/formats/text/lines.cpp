#include <simdjson.h>

#include <algorithm>

#include "formats/text/format.h"
#include "framing/format.h"

namespace quern::detail {
namespace {

constexpr std::size_t file_functions = 3;
constexpr std::size_t batch_bytes = 24 << 10;  // so that what is made of the lines stays in cache

class LineRows final : public Records, private TextRows {
 public:
  explicit LineRows(const RecordBytes& block) : block_(block) {}

  void emit(LazyScan& scan) override {
    const std::string_view bytes = block_.bytes;
    const bool has_returns = bytes.find('\r') != std::string_view::npos;
    is_utf8_ = !scan.needs(0) || simdjson::validate_utf8(bytes);
    for (std::size_t begin = 0, emitted = 0; begin < bytes.size();) {
      const std::size_t end = std::min(
          has_returns ? bytes.find_first_of("\r\n", begin) : bytes.find('\n', begin), bytes.size());
      lines_.push_back(bytes.substr(begin, end - begin));
      begin = end + (has_returns && bytes.substr(end, 2) == "\r\n" ? 2 : 1);
      if (lines_.size() == batch_rows || begin >= std::min(emitted + batch_bytes, bytes.size())) {
        emitted = begin;
        scan.emit_lazily(*this);
        lines_.clear();
      }
    }
  }

 private:
  std::size_t size() const override { return lines_.size(); }
  std::string_view text(std::size_t row) const override { return lines_[row]; }
  std::uint64_t position(std::size_t row) const override {
    return block_.position + static_cast<std::size_t>(lines_[row].data() - block_.bytes.data());
  }

  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override {
    return column == 0 || column > file_functions
               ? share(column_of_texts(lines_, rows, column == 0 && !is_utf8_, faults))
               : file_column(column - 1, block_.head.path, rows.size());
  }

  RecordBytes block_;
  bool is_utf8_ = true;
  std::vector<std::string_view> lines_;
};

class PlainLines final : public RecordFormat {
 public:
  explicit PlainLines(std::uint64_t skipped) : skipped_(skipped) {}

  Framing framing() const override { return {.header_lines = skipped_}; }
  std::string describe() const override { return "lines"; }

  Schema schema() const override {
    Schema columns = with_file_functions({{"line", Type::Text}});
    columns.push_back({.name = std::string(unchecked_line), .type = Type::Text, .hidden = true});
    return columns;
  }

  std::unique_ptr<Records> records(const RecordBytes& bytes) const override {
    return std::make_unique<LineRows>(bytes);
  }

 private:
  std::uint64_t skipped_;
};

}  // namespace

OpenedInput open_lines(const InputRequest& request) {
  if (request.options.skip_footer.value_or(0) != 0) {
    throw Error::usage(setting("skip_footer") + " does not apply to plain lines");
  }
  for (const InputFile& file : request.files) {
    for (const std::string_view binary : {"parquet", "hdf5"}) {
      if (has_extension(file.path, find_format(binary)->input_extensions)) {
        throw Error(std::string(binary) + " has no lines",
                    "write its rows to a .csv or .tsv file first")
            .at(printable(file.path));
      }
    }
  }
  return {.source = record_source(request.host,
                                  std::make_unique<PlainLines>(request.options.skip.value_or(0)),
                                  request.files, request.options, request.stream),
          .declared = request.options};
}

}  // namespace quern::detail
