#include "formats/text/format.h"

#include <simdjson.h>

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
  Column column(Type::Text);
  for (const std::uint32_t row : rows) {
    if (is_checked && !simdjson::validate_utf8(texts[row])) {
      faults.push_back({static_cast<std::uint32_t>(column.size()), "the text is not UTF-8",
                        setting("encoding") + " names another"});
      column.append_null();
    } else {
      column.append_text(texts[row]);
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
