#include "formats/csv/encoder.h"

#include <algorithm>

#include "columns/names.h"
#include "common/lines.h"
#include "formats/csv/layout.h"

namespace quern::detail {
namespace {

// The reader guesses the separator, so text is quoted for all of those that it knows.
constexpr std::string_view structural = ",;\t|\"\r\n";

constexpr std::string_view formula_signs = "=+-@";
constexpr std::array<std::string_view, 4> wide_formula_signs = {"\uFF1D", "\uFF0B", "\uFF0D",
                                                                "\uFF20"};

bool needs_quotes(std::string_view text) {
  // Unlike find_first_of, this has no branch or call a byte, so the compiler vectorizes it.
  unsigned char found = 0;
  for (const char byte : text) {
    for (const char wanted : structural) {
      found |= static_cast<unsigned char>(byte == wanted);
    }
  }
  return found != 0 || text.empty() || text.front() == ' ' || text.back() == ' ';
}

void append_doubling_quotes(std::string_view text, std::string& out) {
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;) {
    out.append(text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  out += text;
}

void append_quoted(std::string_view text, std::string& out) {
  out += '"';
  append_doubling_quotes(text, out);
  out += '"';
}

void append_field(std::string_view text, std::string& out) {
  if (needs_quotes(text)) {
    append_quoted(text, out);
  } else {
    out += text;
  }
}

// Spreadsheets may trim spaces and drop quotes before they look.
bool starts_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \""), text.size()));
  return text.find_first_of(formula_signs) == 0 ||
         std::ranges::any_of(wide_formula_signs,
                             [&](std::string_view sign) { return text.starts_with(sign); });
}

// Where the list separator is not a comma, a spreadsheet does not see our quotes, and starts a cell
// after each semicolon, tab or line end in a text. So each such part is guarded.
void append_inert_field(std::string_view text, std::string& out) {
  const std::string_view quote = needs_quotes(text) ? "\"" : "";
  out += quote;
  if (text.starts_with('\t') || text.starts_with('\r')) {
    out += '\'';
  }
  while (!text.empty()) {
    const std::string_view part =
        text.substr(0, std::min(text.find_first_of(";\t\r\n"), text.size() - 1) + 1);
    if (starts_formula(part)) {
      out += '\'';
    }
    append_doubling_quotes(part, out);
    text.remove_prefix(part.size());
  }
  out += quote;
}

// At the start of a file, readers take these for something other than a name.
bool looks_like_preamble(std::string_view name) {
  return name.starts_with(byte_order_mark) || equal_ignoring_case(name.substr(0, 4), "sep=");
}

bool repeats_names(const Batch& batch, std::size_t row, const Schema& schema) {
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (batch[i].text(row) != schema[i].name || schema[i].name.empty()) {
      return false;
    }
  }
  return true;
}

class CsvEncoder final : public Encoder {
 public:
  CsvEncoder(char separator, bool is_for_excel)
      : separator_(separator), preamble_(is_for_excel ? byte_order_mark : "") {
    style_.line_end = "\n";
    style_.append_text = is_for_excel ? append_inert_field : append_field;
    style_.least_plain = '\r' + 1;
    std::ranges::copy_if(structural, std::back_inserter(style_.special),
                         [this](char byte) { return byte >= style_.least_plain; });
    if (is_for_excel) {
      style_.special += formula_signs;
      style_.special += wide_formula_signs[0][0];  // They all start with this byte.
    }
  }

  std::string start(const Schema& schema) override {
    schema_ = schema;
    may_repeat_names_ = preamble_.empty() && std::ranges::all_of(schema, [](const Field& field) {
                          return field.type == Type::Text;
                        });
    std::string header(preamble_);
    style_.before.clear();
    for (const Field& field : schema) {
      const bool is_first = style_.before.empty();
      header += style_.before.emplace_back(is_first ? 0 : 1, separator_);
      if (is_first && looks_like_preamble(field.name) && !needs_quotes(field.name)) {
        append_quoted(field.name, header);
      } else {
        style_.append_text(field.name, header);
      }
    }
    spell_odd_rows();
    return header + style_.line_end;
  }

  void encode(const Batch& batch, std::string& chunk) const override {
    std::size_t first = 0;
    const auto columns = std::span(batch.columns());
    const auto rest_is = [&](const auto& test) {
      return std::ranges::all_of(columns.subspan(1), test);
    };
    const bool may_look_empty =
        (columns[0]->may_have_nulls() || columns[0]->type() == Type::Text) &&
        rest_is([](const ColumnPtr& column) { return column->may_have_nulls(); });
    for (std::size_t row = 0; (may_repeat_names_ || may_look_empty) && row < batch.rows(); ++row) {
      const std::string* line = nullptr;
      if (may_repeat_names_ && repeats_names(batch, row, schema_)) {
        line = &names_as_row_;
      } else if (may_look_empty &&
                 rest_is([row](const ColumnPtr& column) { return column->is_null(row); })) {
        const Column& lead = *columns[0];
        line = lead.is_null(row)                                              ? &null_row_
               : lead.type() == Type::Text && lead.text(row) == null_row_mark ? &mark_as_row_
                                                                              : nullptr;
      }
      if (line != nullptr) {
        if (first < row) {
          append_lines(batch, first, row, style_, chunk);
        }
        chunk += *line;
        first = row + 1;
      }
    }
    append_lines(batch, first, batch.rows(), style_, chunk);
  }

 private:
  // A line with only this field.
  std::string lone_field(std::size_t column, std::string_view field) const {
    return std::string(column, separator_)
               .append(field)
               .append(schema_.size() - 1 - column, separator_) +
           style_.line_end;
  }

  // The reader skips a line of bare separators, and one that is spelled like the header. An empty
  // field in quotes is null to any reader, unless its column is text.
  void spell_odd_rows() {
    const auto of_values =
        std::ranges::find_if(schema_, [](const Field& field) { return field.type != Type::Text; });
    null_row_ = of_values == schema_.end()
                    ? lone_field(0, null_row_mark)
                    : lone_field(static_cast<std::size_t>(of_values - schema_.begin()), "\"\"");
    mark_as_row_ = lone_field(0, "\"" + std::string(null_row_mark) + "\"");
    names_as_row_.clear();
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      append_quoted(schema_[i].name, names_as_row_ += style_.before[i]);
    }
    names_as_row_ += style_.line_end;
  }

  char separator_;
  std::string_view preamble_;
  LineStyle style_;
  Schema schema_;
  bool may_repeat_names_ = false;
  std::string null_row_;
  std::string mark_as_row_;
  std::string names_as_row_;
};

}  // namespace

std::unique_ptr<Encoder> csv_encoder() { return std::make_unique<CsvEncoder>(',', false); }
std::unique_ptr<Encoder> tsv_encoder() { return std::make_unique<CsvEncoder>('\t', false); }
std::unique_ptr<Encoder> excel_encoder() { return std::make_unique<CsvEncoder>(',', true); }

}  // namespace quern::detail
