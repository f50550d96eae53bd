#include "support/text_sink.h"

#include <stdexcept>

#include "kernels/format_value.h"

namespace quern::test {

std::string TextSink::prepare(const Schema& schema) {
  written_.clear();
  std::string header;
  for (const Field& field : schema) {
    header += field.name + (&field == &schema.back() ? '\n' : ',');
  }
  return header;
}

void TextSink::encode(const Batch& batch, std::string& chunk) const {
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    for (const ColumnPtr& column : batch.columns()) {
      const std::string text = detail::value_text(*column, row);
      chunk += text.empty() && !column->is_null(row) ? "\"\"" : text;
      chunk += &column == &batch.columns().back() ? '\n' : ',';
    }
  }
}

void TextSink::write(std::uint64_t offset, std::string_view bytes) {
  if (offset != written_.size()) {
    throw std::logic_error("chunks reach the sink out of order");
  }
  written_ += bytes;
}

std::string to_text(const Dataset& dataset) {
  TextSink sink;
  write(dataset, sink);
  return sink.text();
}

}  // namespace quern::test
