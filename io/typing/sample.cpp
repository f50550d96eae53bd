#include "typing/sample.h"

#include <numeric>

namespace quern::detail {
namespace {

constexpr std::uint64_t places = 32;
constexpr std::uint64_t place_bytes = 8 << 10;

std::vector<Split> sampled_splits(std::uint64_t size) {
  if (size <= places * place_bytes) {
    return {{0, size}};
  }
  std::vector<Split> splits;
  const std::uint64_t stride = (size - place_bytes) / (places - 1);
  for (std::uint64_t place = 0; place < places; ++place) {
    const std::uint64_t begin = place + 1 < places ? place * stride : size - place_bytes;
    splits.push_back({begin, begin + place_bytes});
  }
  return splits;
}

}  // namespace

std::vector<FilePart> sampled_parts(const std::vector<std::uint64_t>& sizes) {
  const std::vector<Split> splits =
      sampled_splits(std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0}));
  std::vector<FilePart> parts;
  std::uint64_t start = 0;
  for (std::size_t file = 0; file < sizes.size(); start += sizes[file++]) {
    for (const Split& split : splits) {
      if (sizes[file] != 0 && start < split.end && split.begin < start + sizes[file]) {
        parts.push_back(
            {file, std::max(split.begin, start) - start, std::min(split.end - start, sizes[file])});
      }
    }
  }
  return parts;
}

TypeSample::TypeSample(std::vector<ColumnFormat>& columns, const ReadOptions& options)
    : columns_(columns) {
  for (const ColumnFormat& column : columns) {
    evidence_.emplace_back(column, options);
  }
}

void TypeSample::start_file(std::size_t file, char delimiter) {
  file_ = &files_.try_emplace(file, FileEvidence{delimiter}).first->second;
}

void TypeSample::conclude() {
  AllMarkProofs proofs{};
  for (const Evidence& evidence : evidence_) {
    evidence.lend_marks(proofs);
  }
  // Where commas separate, one within a number is in quotes, and hardly a decimal mark.
  for (const auto& [number, file] : files_) {
    if (file.marks.point + file.marks.comma == 0 && file.delimiter != ',') {
      proofs[mark_index(file.delimiter)].has_lone_point |= file.marks.has_lone_point;
      proofs[mark_index(file.delimiter)].has_lone_comma |= file.marks.has_lone_comma;
    }
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].spelling = evidence_[i].conclude(proofs);
    columns_[i].odd_value = evidence_[i].odd_value();
  }
}

}  // namespace quern::detail
