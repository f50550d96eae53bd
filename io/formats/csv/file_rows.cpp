#include "formats/csv/file_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/offsets.h"

namespace quern::detail {
namespace {

std::vector<std::size_t> columns_with_offsets(const std::vector<ColumnFormat>& columns) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type() == Type::Instant && columns[i].spelling.digits != Digits::Epoch) {
      found.push_back(i);
    }
  }
  return found;
}

}  // namespace

Schema schema_of(const std::vector<ColumnFormat>& columns) {
  Schema schema;
  for (const ColumnFormat& column : columns) {
    const Spelling& spelling = column.spelling;
    schema.push_back(
        {column.name, column.type(), false, column.declared.value_or(Type::Null).bits,
         spelling.is_meant && column.type() == Type::Text ? spelling.likely_type : Type::Null,
         spelling.keeps_spelling});
  }
  schema = with_file_functions(std::move(schema));
  for (const std::size_t column : columns_with_offsets(columns)) {
    schema.push_back(offsets_field(columns[column].name));
  }
  return schema;
}

FileRows::FileRows(const CsvInput& input, std::size_t file, std::uint64_t start, LazyScan& scan)
    : input_(input),
      path_(input.files().files()[file].path),
      layout_(input.files().layout(file)),
      columns_(input.columns()),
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
  static const std::size_t file_functions = with_file_functions({}).size();
  const std::size_t first_offset = columns_.size() + file_functions;
  const bool is_offset = column >= first_offset;
  if (column >= columns_.size() && !is_offset) {
    return file_column(column - columns_.size(), path_, rows.size());
  }
  column = is_offset ? columns_with_offsets(columns_)[column - first_offset] : column;
  const ColumnFormat& format = columns_[column];
  const std::optional<std::uint32_t> field = fields_[column];
  if (!field) {
    return share(null_column(is_offset ? Type::Int64 : format.type(), rows.size()));
  }
  FieldList list{*block_, layout_, options_, firsts_, rows, *field};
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
  if (is_offset) {
    return share(convert_offsets(list, format));
  }
  Column values = convert_fields(list, format, column, input_.may_sample_more(), faults);
  input_.relax(format.name, values, faults, scan_);
  return share(std::move(values));
}

std::string_view FileRows::text(std::size_t row) const {
  return block_->raw({firsts_[row / depth_], static_cast<std::uint32_t>(layout_.fields)});
}

}  // namespace quern::detail
