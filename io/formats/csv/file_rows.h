#pragma once

#include <optional>
#include <vector>

#include "connector/splits.h"
#include "formats/csv/field_map.h"
#include "formats/csv/input.h"
#include "formats/csv/rows.h"

namespace quern::detail {

/// Passes one file's rows to a scan, to be converted as it needs them.
class FileRows final : public RowHandler, private TextRows {
 public:
  /// `start` is the position of the first byte of the text that is read.
  FileRows(const CsvInput& input, std::size_t file, std::uint64_t start, LazyScan& scan);

  void on_rows(const IndexedBlock& block, RowSpan firsts) override;
  void on_bad_row(std::uint64_t offset, const Fault& fault, std::string_view row) override;
  void on_repeated_header() override;

 private:
  std::size_t size() const override { return firsts_.size() * depth_; }
  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override;
  std::uint64_t position(std::size_t row) const override {
    return start_ + block_->position_of(firsts_[row / depth_]);
  }
  std::string_view text(std::size_t row) const override;

  void check_columns() const;
  ColumnPtr convert_symbols(const ColumnFormat& column, RowSpan rows) const;

  const CsvInput& input_;
  const std::string& path_;
  const Layout& layout_;
  const std::vector<ColumnFormat>& columns_;
  const ReadOptions& options_;
  std::uint64_t start_;
  LazyScan& scan_;
  FieldMap fields_;
  std::size_t depth_;  // how many rows a row of the file gives
  const IndexedBlock* block_ = nullptr;
  RowSpan firsts_;
};

}  // namespace quern::detail
