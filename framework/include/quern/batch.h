#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "quern/column.h"
#include "quern/schema.h"

namespace quern {

/// Some rows, as equally long columns. Copying a batch shares its columns.
class Batch {
 public:
  Batch() = default;
  /// A null pointer stands for a column that no later step needs.
  explicit Batch(std::size_t rows, std::vector<ColumnPtr> columns = {},
                 std::shared_ptr<const Schema> schema = nullptr)
      : rows_(rows), columns_(std::move(columns)), schema_(std::move(schema)) {}

  std::size_t rows() const { return rows_; }
  const std::vector<ColumnPtr>& columns() const { return columns_; }

  /// Throws if there is no such column.
  const Column& operator[](std::size_t index) const;
  const Column& operator[](std::string_view name) const;

  /// Names the columns. Empty for the arguments of a function or an Aggregator.
  const Schema& schema() const;

  /// Appends a column of `rows()` rows. It gets no name in `schema()`.
  void add(ColumnPtr column) { columns_.push_back(std::move(column)); }
  void add(Column column) { add(share(std::move(column))); }

  /// The memory that the rows take.
  std::size_t bytes() const;

 private:
  std::size_t rows_ = 0;
  std::vector<ColumnPtr> columns_;
  std::shared_ptr<const Schema> schema_;
};

}  // namespace quern
