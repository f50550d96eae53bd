#include "formats/json/encoder.h"

#include "columns/utf8.h"
#include "common/column_names.h"
#include "common/lines.h"

namespace quern::detail {
namespace {

void append_escape(unsigned char byte, std::string& out) {
  constexpr std::string_view hex = "0123456789abcdef";
  switch (byte) {
    case '"': out += "\\\""; break;
    case '\\': out += "\\\\"; break;
    case '\n': out += "\\n"; break;
    case '\r': out += "\\r"; break;
    case '\t': out += "\\t"; break;
    default:
      if (byte >= 0x80) {
        out += "\\ufffd";  // JSON cannot hold a byte that is not UTF-8.
      } else {
        out.append("\\u00").append({hex[byte / 16U], hex[byte % 16U]});
      }
  }
}

// How many bytes at the start of `text` need no escape.
std::size_t literal_length(std::string_view text) {
  std::size_t end = 0;
  while (end < text.size()) {
    const auto byte = static_cast<unsigned char>(text[end]);
    const std::size_t length = utf8_length(text.substr(end));
    if (length == 0 || byte < ' ' || byte == '"' || byte == '\\') {
      break;
    }
    end += length;
  }
  return end;
}

void append_string(std::string_view text, std::string& out) {
  out += '"';
  for (std::size_t length = 0; (length = literal_length(text)) < text.size();) {
    out += text.substr(0, length);
    append_escape(static_cast<unsigned char>(text[length]), out);
    text.remove_prefix(length + 1);
  }
  out.append(text) += '"';
}

// Names that differ only in bytes that are not UTF-8 are one key too.
std::vector<std::string> distinct_keys(const Schema& schema) {
  std::vector<std::string> unclosed;
  for (const Field& field : schema) {
    append_string(field.name, unclosed.emplace_back());
    unclosed.back().pop_back();
  }
  return distinct_names(std::move(unclosed));
}

class JsonlEncoder final : public Encoder {
 public:
  JsonlEncoder() {
    style_.null = "null";
    style_.quotes_all_but_numbers = true;
    style_.append_text = append_string;
    style_.special = "\"\\";
    style_.least_plain = 0x20;
    style_.greatest_plain = 0x7F;
  }

  std::string start(const Schema& schema) override {
    style_.before.clear();
    for (const std::string& key : distinct_keys(schema)) {
      style_.before.push_back((style_.before.empty() ? '{' : ',') + key + "\":");
    }
    style_.line_end = schema.empty() ? "{}\n" : "}\n";
    return {};
  }

  void encode(const Batch& batch, std::string& chunk) const override {
    append_lines(batch, 0, batch.rows(), style_, chunk);
  }

 private:
  LineStyle style_;
};

}  // namespace

std::unique_ptr<Encoder> jsonl_encoder() { return std::make_unique<JsonlEncoder>(); }

}  // namespace quern::detail
