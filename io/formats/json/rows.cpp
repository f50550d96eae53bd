#include "formats/json/rows.h"

#include <algorithm>

#include "columns/names.h"

namespace quern::detail {
namespace {

class JsonFields final : public FieldTexts {
 public:
  JsonFields(const LineParser& lines, const char* block, std::span<const JsonValue> values,
             RowSpan rows)
      : lines_(lines), block_(block), values_(values), rows_(rows), bounds_(2 * rows.size()) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const JsonValue& value = values[rows[i]];
      const bool is_plain = value.kind != JsonValue::Kind::Null && !value.had_escapes;
      bounds_[i] = is_plain ? value.begin : 0;
      bounds_[rows.size() + i] = is_plain ? value.end : 0;
    }
  }

  // The others are empty, which every kernel declines.
  Fields plain() const override {
    return {block_, bounds_.data(), bounds_.data() + rows_.size(), rows_.size()};
  }
  void decline_texts(const Fields& /*plain*/, RowList& /*declined*/) const override {}

  std::optional<std::string_view> decode(std::size_t row, bool is_text,
                                         std::string& /*scratch*/) const override {
    const JsonValue& value = values_[rows_[row]];
    if (value.kind == JsonValue::Kind::Null) {
      return std::nullopt;
    }
    return is_text ? lines_.text_of(value) : usual_spelling(value.kind, lines_.text_of(value));
  }

  char delimiter() const override { return ','; }

 private:
  const LineParser& lines_;
  const char* block_;
  std::span<const JsonValue> values_;
  RowSpan rows_;
  RowList bounds_;
};

class JsonRows final : public Records, private TextRows {
 public:
  JsonRows(const RecordBytes& block, const JsonFile& file, const TypedColumns& columns)
      : block_(block), file_(file), columns_(columns) {}

  void emit(LazyScan& scan) override {
    constexpr std::size_t most_values = 1 << 18;
    scan_ = &scan;
    used_ = choose_slots();
    capacity_ = std::clamp<std::size_t>(most_values / (used_ + 1), 1, batch_rows);
    values_.append_zeros((used_ + 1) * capacity_ * sizeof(JsonValue));
    rows_.reserve(capacity_);
    LineParser lines(block_.bytes, file_.keys);
    lines_ = &lines;
    while (lines.next()) {
      if (std::optional<Fault> fault = take_line(lines)) {
        flush();
        scan.reject(position_of(lines.line()), std::move(*fault), lines.line());
      } else {
        take_lines_alike(lines);
      }
    }
    if (!rows_.empty()) {
      scan.emit_lazily(*this);
    }
    lines_ = nullptr;
  }

 private:
  // The values of keys that nothing needs all go to slot 0.
  std::size_t choose_slots() {
    slots_.assign(file_.keys.size(), 0);
    std::uint32_t used = 0;
    for (std::size_t column = 0, width = columns_.schema().size(); column < width; ++column) {
      const auto key = scan_->needs(column) ? key_of(column) : std::nullopt;
      if (key && slots_[*key] == 0) {
        slots_[*key] = ++used;
      }
    }
    return used;
  }

  JsonValue* slot_at(std::size_t slot) { return values_.as<JsonValue>() + slot * capacity_; }

  std::optional<std::uint32_t> key_of(std::size_t column) const {
    const std::optional<std::size_t> source = columns_.source_of(column);
    return source ? file_.sources[*source] : std::nullopt;
  }

  std::optional<Fault> take_line(const LineParser& lines) {
    if (!lines.problem().empty()) {
      return Fault{0, lines.problem()};
    }
    for (const JsonValue& value : lines.values()) {
      if (value.key < slots_.size()) {
        slot_at(slots_[value.key])[rows_.size()] = value;
      } else if (file_.must_know_keys && value.kind != JsonValue::Kind::Null) {
        return Fault{.cause = "the key " + in_quotes(lines.name_of(value.key)) +
                              " is not in the first 8 MiB, and a pipe cannot be read again",
                     .hint = "save it to a file first, or declare the columns with " +
                             setting("schema", "FILE"),
                     .is_doubt = true};
      }
    }
    rows_.push_back(lines.line());
    return std::nullopt;
  }

  void take_lines_alike(LineParser& lines) {
    bool are_known = true;
    targets_.clear();
    for (const JsonValue& value : lines.values()) {
      are_known = are_known && value.key < slots_.size();
      const std::size_t slot = are_known ? slots_[value.key] : 0;
      targets_.push_back(slot == 0 ? nullptr : slot_at(slot));
    }
    do {
      if (rows_.size() == capacity_) {
        flush();
      }
      if (are_known) {
        lines.take_alike(targets_, capacity_, rows_);
      }
    } while (rows_.size() == capacity_);
  }

  void flush() {
    if (!rows_.empty()) {
      scan_->emit_lazily(*this);
    }
    for (std::size_t slot = 1; slot <= used_; ++slot) {
      std::fill_n(slot_at(slot), rows_.size(), JsonValue());
    }
    rows_.clear();
  }

  std::uint64_t position_of(std::string_view line) const {
    return block_.position + static_cast<std::size_t>(line.data() - block_.bytes.data());
  }

  std::size_t size() const override { return rows_.size(); }
  std::uint64_t position(std::size_t row) const override { return position_of(rows_[row]); }
  std::string_view text(std::size_t row) const override { return rows_[row]; }

  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override {
    const std::optional<std::size_t> source = columns_.source_of(column);
    if (!source) {
      return file_column(column - columns_.formats().size(), block_.head.path, rows.size());
    }
    const std::optional<std::uint32_t> key = file_.sources[*source];
    if (!key) {
      return share(columns_.convert(column, nullptr, rows.size(), false, faults));
    }
    const JsonFields fields(*lines_, block_.bytes.data(),
                            {values_.as<JsonValue>() + slots_[*key] * capacity_, capacity_}, rows);
    Column values = columns_.convert(column, &fields, rows.size(), false, faults);
    block_.input.relax(columns_.formats()[*source].name, values, faults, *scan_);
    return share(std::move(values));
  }

  RecordBytes block_;
  const JsonFile& file_;
  const TypedColumns& columns_;
  LazyScan* scan_ = nullptr;
  const LineParser* lines_ = nullptr;
  RowList slots_;  // by key
  std::size_t used_ = 0;
  std::size_t capacity_ = 0;
  Buffer values_;  // JsonValue by slot, and then by row; zeros are a null
  std::vector<JsonValue*> targets_;
  std::vector<std::string_view> rows_;
};

}  // namespace

std::unique_ptr<Records> json_rows(const RecordBytes& block, const JsonFile& file,
                                   const TypedColumns& columns) {
  return std::make_unique<JsonRows>(block, file, columns);
}

std::string_view usual_spelling(JsonValue::Kind kind, std::string_view text) {
  if (kind == JsonValue::Kind::Word && text.ends_with("Infinity")) {
    return text[0] == '-' ? "-inf" : "inf";
  }
  return trim_spaces(text);
}

}  // namespace quern::detail
