#include "formats/records/described_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/records/item_reading.h"
#include "formats/records/item_values.h"

namespace quern::detail {
namespace {

class DescribedLines final : public Records, private TextRows {
 public:
  DescribedLines(const ItemProgram& program, const std::vector<std::size_t>& shown,
                 const RecordBytes& bytes)
      : program_(program), shown_(shown), in_(bytes) {}

  void carry(Carried& carried) override { values().carry(carried); }

  void emit(LazyScan& scan) override {
    const ItemFields& fields = values().fields();
    for (const ItemFields::BadLine& bad : fields.bad_lines()) {
      emit_up_to(bad.next_row, scan);
      scan.reject(position_of(bad.text), bad.fault, bad.text);
    }
    emit_up_to(fields.rows(), scan);
    for (const auto& [item, count] : values().replaced()) {
      const FormatItem& described = program_.file.items[item];
      scan.count_replaced(described.name.empty() ? described.id : described.name, count);
    }
  }

 private:
  ItemValues& values() const { return values_ ? *values_ : values_.emplace(program_, in_); }

  void emit_up_to(std::size_t end, LazyScan& scan) {
    count_ = end - first_;
    if (count_ != 0) {
      scan.emit_lazily(*this);
    }
    first_ = end;
  }

  std::uint64_t position_of(std::string_view line) const {
    return in_.position + static_cast<std::uint64_t>(line.data() - in_.bytes.data());
  }

  std::size_t size() const override { return count_; }
  std::uint64_t position(std::size_t row) const override { return position_of(text(row)); }
  std::string_view text(std::size_t row) const override {
    return values().fields().line(first_ + row);
  }

  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override {
    if (column > shown_.size()) {
      return file_column(column - shown_.size() - 1, in_.head.path, rows.size());
    }
    const ItemValues::Values& all =
        column == shown_.size() ? values().assertions() : values().result(shown_[column]);
    RowList own(rows.begin(), rows.end());
    for (std::uint32_t i = 0; i < own.size(); ++i) {
      own[i] += static_cast<std::uint32_t>(first_);
      if (const auto fault = all.faults.find(own[i]); fault != all.faults.end()) {
        faults.push_back(fault->second);
        faults.back().row = i;
      }
    }
    return own.size() == all.column->size() ? all.column : share(take(*all.column, own));
  }

  const ItemProgram& program_;
  const std::vector<std::size_t>& shown_;
  RecordBytes in_;
  mutable std::optional<ItemValues> values_;
  std::size_t first_ = 0;  // of the rows that are being passed on
  std::size_t count_ = 0;
};

/// The named items, and then a hidden column for the assertions.
class DescribedText final : public RecordFormat {
 public:
  DescribedText(Host& host, const ReadOptions& options)
      : program_(host, read_format_file(options.format_file)), nulls_(options.nulls) {
    for (std::size_t item = 0; item < program_.file.items.size(); ++item) {
      if (!program_.file.items[item].name.empty()) {
        shown_.push_back(item);
      }
    }
  }

  Framing framing() const override { return {.header_lines = program_.file.header_lines}; }

  Schema schema() const override {
    Schema schema;
    for (const std::size_t index : shown_) {
      const FormatItem& item = program_.file.items[index];
      schema.push_back({item.name, item.type->type, false, item.type->bits});
    }
    schema.push_back({"the assertions hold", Type::Bool, true});
    return with_file_functions(std::move(schema));
  }

  std::string describe() const override {
    return fmt::format("as {} describes{}", printable(program_.file.path),
                       is_ordered() ? ", in order" : "");
  }

  bool is_ordered() const override { return program_.slots != 0; }

  void read_header(const std::vector<std::string>& lines, FileHead& head) const override {
    for (const FormatItem& item : program_.file.items) {
      head.values.push_back(
          item.kind == FormatItem::Kind::Header ? header_value(item, lines, head.path) : "");
    }
  }

  std::unique_ptr<Records> records(const RecordBytes& bytes) const override {
    return std::make_unique<DescribedLines>(program_, shown_, bytes);
  }

 private:
  std::string header_value(const FormatItem& item, const std::vector<std::string>& lines,
                           const std::string& path) const {
    const std::optional<HeaderValue> value = find_header_value(item, lines);
    if (!value && item.quoted.empty()) {
      throw Error("the line ends before " + item.label()).at(Place{path, item.header_line}.text());
    }
    if (!value) {
      throw Error(fmt::format("{}: no value follows {} in the {} lines of the header", item.label(),
                              in_quotes(item.quoted), lines.size()))
          .at(printable(path));
    }
    try {
      read_one(item, value->text, nulls_);
    } catch (const Error& error) {
      throw error.at(Place{path, value->line}.text());
    }
    return std::string(value->text);
  }

  ItemProgram program_;
  std::vector<std::string> nulls_;
  std::vector<std::size_t> shown_;
};

}  // namespace

std::unique_ptr<RecordFormat> described_format(Host& host, const ReadOptions& options) {
  return std::make_unique<DescribedText>(host, options);
}

}  // namespace quern::detail
