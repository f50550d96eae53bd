#pragma once

#include <span>
#include <vector>

#include "connector/splits.h"
#include "files/input_files.h"

namespace quern::detail {

class Engine;

/// Finds the lines of positions in regular files. It goes on from the last that it found.
class LineFinder {
 public:
  LineFinder(Engine& engine, const InputFiles& files) : engine_(engine), files_(files) {}

  /// Of positions that ascend. Collective.
  std::vector<Place> locate(std::span<const std::uint64_t> positions);

 private:
  void cut_pieces(const FilePart& place, std::vector<FilePart>& pieces);
  std::vector<std::uint64_t> count_lines_in(const std::vector<FilePart>& pieces) const;

  Engine& engine_;
  const InputFiles& files_;
  FilePart located_{};
  std::uint64_t located_line_ = 1;
};

}  // namespace quern::detail
