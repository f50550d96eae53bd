#pragma once

#include <optional>
#include <vector>

#include "formats/hdf5/linked_files.h"
#include "formats/hdf5/row_flags.h"
#include "formats/hdf5/selection.h"

namespace quern::detail {

/// Where a dataset's values lie. For any that lie nowhere, the library makes up a fill value and
/// says nothing. Its functions need the library's lock.
class DatasetStorage {
 public:
  /// Adds the files that hold the values to `files`, and throws if one of them lacks its share.
  /// `dataset` must outlive it. `depth` counts the virtual datasets that have led here.
  DatasetStorage(hid_t dataset, LinkedFiles& files, std::size_t depth = 0);

  /// For a dataset of one dimension: the rows that were never written.
  RowFlags unwritten(hsize_t first, std::size_t count) const;

  /// If the library lacks a filter that the values may have gone through, an Error that names it.
  const std::optional<Error>& missing_filter() const { return missing_filter_; }

 private:
  /// The first `places` of a stripe of a virtual dataset.
  struct Mapped {
    Stripe stripe;
    hsize_t places;
  };

  struct SourceName {
    std::string file;
    std::string dataset;
  };

  void add_mapping(std::size_t mapping, LinkedFiles& files);
  hsize_t add_source(const SourceName& name, hid_t selection, std::optional<hsize_t> places,
                     LinkedFiles& files);
  bool has_chunk(const hsize_t* corner) const;
  bool is_written(const Box& box) const;

  hid_t dataset_;
  std::size_t depth_;
  Handle creation_;
  H5D_layout_t layout_;
  std::string holder_;
  std::vector<hsize_t> extent_;
  std::vector<hsize_t> chunk_;
  bool is_allocated_ = true;
  std::vector<Mapped> mapped_;
  /// They stay open, as the library would make up the values of one that it failed to open.
  std::vector<Handle> source_files_;
  std::optional<Error> missing_filter_;
};

/// Whether the dataset's fill value is NaN, which reads as null.
bool fills_with_nan(hid_t dataset);

}  // namespace quern::detail
