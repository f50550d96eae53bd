#pragma once

#include <span>
#include <vector>

#include "connector/host.h"
#include "connector/splits.h"
#include "files/input_files.h"

namespace quern::detail {

/// Finds the lines of positions in regular files. It goes on from the last that it found.
class LineFinder {
 public:
  LineFinder(Host& host, const InputFiles& files) : host_(host), files_(files) {}

  /// Of positions that ascend. Collective.
  std::vector<Place> locate(std::span<const std::uint64_t> positions);

 private:
  void cut_pieces(const FilePart& place, std::vector<FilePart>& pieces);
  std::vector<std::uint64_t> count_lines_in(const std::vector<FilePart>& pieces) const;

  Host& host_;
  const InputFiles& files_;
  FilePart located_{};
  std::uint64_t located_line_ = 1;
};

}  // namespace quern::detail
