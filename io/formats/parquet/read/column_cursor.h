#pragma once

#include <map>
#include <memory>

#include "connector/dictionary.h"
#include "files/text.h"
#include "formats/parquet/read/page_values.h"
#include "formats/parquet/read/value_type.h"

namespace quern::detail::parquet {

struct PageDictionary : Dictionary {
  using Dictionary::Dictionary;

  std::map<std::uint32_t, Fault> faults;  ///< by code
  std::size_t longest_text = 0;
};

/// Some rows of one column: codes if it has a dictionary, and else values.
struct PageStretch {
  std::shared_ptr<const PageDictionary> dictionary;
  RowList codes;
  bool has_null_codes = false;
  ColumnPtr values;
  Faults faults;

  /// The listed rows, which ascend. As for `LazyRows::convert`.
  ColumnPtr convert(RowSpan rows, Faults& found) const;
};

/// Goes forward through one column of one row group. A copy shares the page and the dictionary,
/// and may go to another thread. Errors do not name the file.
class ColumnCursor {
 public:
  /// The arguments must outlive it. The pages lie before `limit`.
  ColumnCursor(const Text& file, std::uint64_t limit, const ColumnMetadata& chunk,
               const ValueType& type);

  std::uint64_t row() const { return row_; }
  /// Pages that lie wholly before `row` are not read.
  void seek(std::uint64_t row, Scratch& scratch);
  void read(std::size_t count, PageStretch& out, Scratch& scratch);

  /// How many stored bytes it has read since it was last asked.
  std::uint64_t take_bytes_read() { return std::exchange(bytes_read_, 0); }
  /// Of the values in its dictionary.
  std::size_t longest_text() const { return dictionary_ ? dictionary_->longest_text : 0; }

 private:
  PageHeader next_header();
  std::string_view load(const PageHeader& header, Scratch& scratch);
  void load_dictionary(const PageHeader& header, std::size_t count, Scratch& scratch);
  void load_data(const PageHeader& header, Scratch& scratch);
  /// Returns how many of the next rows have a value. If not all do, `scratch.levels` says which.
  std::size_t read_levels(std::size_t count, Scratch& scratch);
  void read_codes(std::size_t count, PageStretch& out, Scratch& scratch);
  Column read_values(std::size_t count, Faults& faults, Scratch& scratch);

  const Text* file_;
  const ColumnMetadata* chunk_;
  const ValueType* type_;
  std::uint64_t offset_;  // of what is next in the file
  std::uint64_t end_;
  std::uint64_t row_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::shared_ptr<const PageDictionary> dictionary_;

  std::shared_ptr<Buffer> page_;
  std::size_t left_ = 0;  // rows of the page
  RunReader levels_;
  std::optional<RunReader> codes_;
  PageValues values_;
};

}  // namespace quern::detail::parquet
