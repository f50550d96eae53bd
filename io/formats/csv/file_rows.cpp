#include "formats/csv/file_rows.h"

#include <fmt/format.h>

#include <algorithm>

namespace quern::detail {
FileRows::FileRows(const CsvInput& input, std::size_t file, std::uint64_t start, LazyScan& scan)
    : input_(input),
      path_(input.files().files()[file].path),
      layout_(input.files().layout(file)),
      columns_(input.columns().formats()),
      options_(input.files().options()),
      start_(start),
      scan_(scan),
      fields_(find_fields(columns_, layout_, options_)),
      depth_(std::max<std::size_t>(layout_.stacks.size(), 1)) {}

void FileRows::check_columns() const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (scan_.needs(column) && !fields_[column]) {
      Schema own;
      for (const std::string& name : layout_.names) {
        own.push_back({name});
      }
      throw Error(fmt::format("{} lacks the column {}, which other files have", printable(path_),
                              in_quotes(columns_[column].source)),
                  "its columns are " + list_fields(own) + "; to fill the others with nulls, add " +
                      switch_setting("union", true));
    }
  }
}

void FileRows::on_rows(const IndexedBlock& block, RowSpan firsts) {
  if (block_ == nullptr && !options_.union_columns) {
    check_columns();
  }
  block_ = &block;
  firsts_ = firsts;
  scan_.emit_lazily(*this);
}

void FileRows::on_bad_row(std::uint64_t offset, const Fault& fault, std::string_view row) {
  scan_.reject(start_ + offset, fault, row);
}

void FileRows::on_repeated_header() { scan_.count_left_out("repeats of the header", 1); }

ColumnPtr FileRows::convert_symbols(const ColumnFormat& column, RowSpan rows) const {
  if (column.type() != Type::Text) {
    throw Error(fmt::format("the column {} holds the symbols of the header of {}, so it is text",
                            in_quotes(column.name), printable(path_)));
  }
  Column symbols(Type::Text);
  for (const std::uint32_t row : rows) {
    symbols.append_text(layout_.stacks[row % depth_].symbol);
  }
  return share(std::move(symbols));
}

ColumnPtr FileRows::convert(std::size_t column, RowSpan rows, Faults& faults) const {
  const TypedColumns& typed = input_.columns();
  const std::optional<std::size_t> source = typed.source_of(column);
  if (!source) {
    return file_column(column - columns_.size(), path_, rows.size());
  }
  const ColumnFormat& format = columns_[*source];
  const std::optional<std::uint32_t> field = fields_[*source];
  if (!field) {
    return share(typed.convert(column, nullptr, rows.size(), false, faults));
  }
  FieldList list(*block_, layout_, options_);
  std::tie(list.firsts, list.rows, list.field) = std::tie(firsts_, rows, *field);
  RowList stacked;
  if (!layout_.stacks.empty()) {
    if (field == stacked_symbol) {
      return convert_symbols(format, rows);
    }
    for (const std::uint32_t first : firsts_) {
      for (const Stack& stack : layout_.stacks) {
        stacked.push_back(first + stack.fields[*field]);
      }
    }
    list.firsts = stacked;
    list.field = 0;
  }
  Column values = typed.convert(column, &list, rows.size(), input_.may_sample_more(), faults);
  input_.relax(format.name, values, faults, scan_);
  return share(std::move(values));
}

std::string_view FileRows::text(std::size_t row) const {
  return block_->raw({firsts_[row / depth_], static_cast<std::uint32_t>(layout_.fields)});
}

}  // namespace quern::detail
