#pragma once

// Types come from a sample that is spread over all bytes of the input, and does not depend on
// ranks, threads or splits.

#include <map>
#include <vector>

#include "files/input_files.h"
#include "typing/evidence.h"

namespace quern::detail {

/// The stretches to sample, of texts of these sizes. They ascend.
std::vector<FilePart> sampled_parts(const std::vector<std::uint64_t>& sizes);

/// The sampled values of all columns.
class TypeSample {
 public:
  TypeSample(std::vector<ColumnFormat>& columns, const ReadOptions& options);

  /// Values are of this file from now on.
  void start_file(std::size_t file, char delimiter);
  /// As for `Evidence::add`.
  void add(std::size_t column, std::string_view text, bool was_formula = false) {
    evidence_[column].add(text, was_formula, *file_);
  }
  /// Gives each column its spelling. One with no value has Type::Null.
  void conclude();

 private:
  std::vector<ColumnFormat>& columns_;
  std::vector<Evidence> evidence_;
  std::map<std::size_t, FileEvidence> files_;
  FileEvidence* file_ = nullptr;
};

}  // namespace quern::detail
