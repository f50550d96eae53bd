#pragma once

#include <map>
#include <memory>
#include <optional>

#include "formats/hdf5/dataset_storage.h"
#include "formats/hdf5/packing.h"
#include "quern/column.h"

namespace quern::detail {

/// A column that any program may have written: a dataset, or a member of a compound one.
/// Its functions need the library's lock.
class StoredColumn {
 public:
  /// Throws if its values are of a kind that a column cannot hold, or lie in a file that is gone.
  /// Adds the files that hold them to `files`.
  StoredColumn(std::shared_ptr<const Handle> dataset, std::string name,
               std::optional<unsigned> member, LinkedFiles& files);

  const Field& field() const { return field_; }
  std::uint64_t rows() const { return rows_; }

  /// `mask` is true where this column is null.
  void set_nulls(StoredColumn mask) { nulls_ = std::make_shared<StoredColumn>(std::move(mask)); }

  /// Rows that were never written are null if the file has a value for none, and else an error.
  Column read(std::uint64_t first, std::size_t count) const;

 private:
  void find_type();
  ReadValues reader(std::uint64_t first, std::size_t count) const;
  Column read_stored(std::uint64_t first, RowFlags& is_missing) const;
  Column read_labels(std::uint64_t first, RowFlags& is_missing) const;
  Column read_texts(std::uint64_t first, RowFlags& is_missing) const;
  Error bad_row(std::uint64_t row, std::string_view cause) const;

  std::shared_ptr<const Handle> dataset_;
  std::string member_;
  Field field_;
  std::shared_ptr<const Handle> type_;
  std::uint64_t rows_ = 0;
  std::map<std::string, std::string> labels_;  // of an enumeration, by their bytes
  std::shared_ptr<const DatasetStorage> storage_;
  Packing packing_;
  bool may_have_gaps_ = false;
  std::shared_ptr<const StoredColumn> nulls_;
};

}  // namespace quern::detail
