#include "formats/text/format.h"

#include <simdjson.h>

#include "columns/storage.h"
#include "common/encoded_output.h"
#include "format_list.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

class LineEncoder final : public Encoder {
 public:
  std::string start(const Schema& schema) override {
    if (schema.empty() || (schema.size() > 1 && !schema[1].hidden)) {
      throw Error("lines are written from one column, and not from " + list_fields(schema),
                  "join them with concat, or write tsv");
    }
    return {};
  }

  void encode(const Batch& batch, std::string& chunk) const override {
    const Column& lines = batch[0];
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      if (lines.type() == Type::Text) {
        chunk += lines.text(row);
      } else if (!lines.is_null(row)) {
        chunk += value_text(lines, row);
      }
      chunk += '\n';
    }
  }
};

std::unique_ptr<Encoder> line_encoder() { return std::make_unique<LineEncoder>(); }

}  // namespace

Column column_of_texts(std::span<const std::string_view> texts, RowSpan rows, bool is_checked,
                       Faults& faults) {
  Column column = Storage::uninitialized(Type::Text, rows.size());
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    if (is_checked && !simdjson::validate_utf8(texts[rows[i]])) {
      faults.push_back({i, "the text is not UTF-8", setting("encoding") + " names another"});
      column.set_null(i);
    } else {
      Storage::cells(column)[i] = Storage::make_cell(column, texts[rows[i]]);
    }
  }
  return column;
}

void add_text_formats(Formats& formats) {
  Format& lines = formats.emplace_back(encoded_format("lines", {".txt"}, line_encoder));
  lines.is_nameable = true;
  lines.open = open_lines;
  formats.push_back({.name = "files", .is_nameable = true, .open = open_whole_files});
}

}  // namespace quern::detail
