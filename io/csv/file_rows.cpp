#include "csv/file_rows.h"

#include <fmt/format.h>

#include <algorithm>

namespace quern::detail {
Schema schema_of(const std::vector<ColumnFormat>& columns) {
  Schema schema;
  for (const ColumnFormat& column : columns) {
    schema.push_back({column.name, column.type(), false, column.declared.value_or(Type::Null).bits,
                      column.spelling.likelihood == Likelihood::High ? column.spelling.likely_type
                                                                     : Type::Null});
  }
  return with_file_functions(std::move(schema));
}

FileRows::FileRows(const CsvInput& input, std::size_t file, std::uint64_t start, LazyScan& scan)
    : input_(input),
      path_(input.files().files()[file].path),
      layout_(input.files().layout(file)),
      columns_(input.columns()),
      options_(input.files().options()),
      start_(start),
      scan_(scan),
      fields_(find_fields(columns_, layout_, options_)) {}

void FileRows::check_columns() const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (scan_.needs(column) && !fields_[column]) {
      Schema own;
      for (const std::string& name : layout_.names) {
        own.push_back({name});
      }
      throw Error(
          fmt::format("{} lacks the column {}, which other files have", printable(path_),
                      in_quotes(columns_[column].source)),
          "its columns are " + list_fields(own) + "; to fill the others with nulls, add --union");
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

ColumnPtr FileRows::convert(std::size_t column, RowSpan rows, Faults& faults) const {
  if (column >= columns_.size()) {
    return file_column(column - columns_.size(), path_, rows.size());
  }
  const std::optional<std::uint32_t> field = fields_[column];
  if (!field) {
    return share(null_column(columns_[column].type(), rows.size()));
  }
  Column values = convert_fields({*block_, layout_, options_, firsts_, rows, *field},
                                 columns_[column], column, faults);
  input_.relax(columns_[column].name, values, faults, scan_);
  return share(std::move(values));
}

std::string_view FileRows::text(std::size_t row) const {
  return block_->raw({firsts_[row], static_cast<std::uint32_t>(layout_.fields)});
}

}  // namespace quern::detail
