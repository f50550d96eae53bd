#pragma once

#include <optional>
#include <vector>

#include "csv/rows.h"
#include "csv/values.h"
#include "runtime/guessing_source.h"

namespace quern::detail {

/// The columns of the files, then the hidden ones that tell which file a row is from.
Schema schema_of(const std::vector<ColumnFormat>& columns);

/// Passes one file's rows to a scan, to be converted as it needs them. The position of an
/// InputError that it throws is an offset in that file.
class FileRows final : public RowHandler, private LazyRows {
 public:
  FileRows(const std::string& path, const Layout& layout, const std::vector<ColumnFormat>& columns,
           LazyScan& scan);

  void on_rows(const Block& block, RowSpan firsts) override;
  void on_bad_row(std::uint64_t position, const Fault& fault, std::string_view row) override;
  void on_repeated_header() override;

 private:
  std::size_t size() const override { return firsts_.size(); }
  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override;
  std::optional<std::uint64_t> position(std::size_t row) const override;

  void check_columns() const;

  const std::string& path_;
  const Layout& layout_;
  const std::vector<ColumnFormat>& columns_;
  LazyScan& scan_;
  std::vector<std::optional<std::uint32_t>> fields_;  // of each column
  const Block* block_ = nullptr;
  RowSpan firsts_;
};

}  // namespace quern::detail
