#pragma once

// A condition on nothing but a file's path, as one on the key of a folder is, holds for all of a
// file's rows or for none.

#include <string>
#include <vector>

#include "connector/splits.h"
#include "files/input_files.h"

namespace quern::detail {

/// For each file, whether the request may want rows of it. `schema` has the file functions.
std::vector<bool> wanted_files(const ScanRequest& request, const Schema& schema,
                               const std::vector<InputFile>& files);

/// For `Source::explain`: a line if files are left out.
std::string explain_files(const std::vector<bool>& wanted);

/// Ranges of the bytes of files.
class FileRanges : public RangeSplits {
 public:
  /// Collective.
  FileRanges(const Source& source, const InputFiles& files, const ScanRequest& request);

  void finish() final { expect_unchanged(files_.files(), host_); }

 protected:
  bool is_wanted(std::size_t file) const { return wanted_[file]; }
  std::uint64_t bytes_in(Split range) const final;

 private:
  Host& host_;
  const InputFiles& files_;
  std::vector<bool> wanted_;
};

}  // namespace quern::detail
