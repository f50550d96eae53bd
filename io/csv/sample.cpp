#include "csv/sample.h"

#include <algorithm>
#include <map>

#include "columns/names.h"
#include "csv/evidence.h"
#include "csv/row_starts.h"
#include "csv/rows.h"
#include "runtime/text_source.h"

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

class Sampler final : public RowHandler {
 public:
  Sampler(const FileSet& files, std::vector<ColumnFormat>& columns)
      : files_(files), columns_(columns) {
    for (const ColumnFormat& column : columns) {
      evidence_.emplace_back(column, files.options());
    }
  }

  // `part` lies in `text`, which is that file or its head.
  void read(const Text& text, const FilePart& part) {
    layout_ = &files_.layout(part.file);
    if (part.begin >= text.size()) {
      return;
    }
    fields_ = find_fields(columns_, *layout_, files_.options());
    file_ = &seen_.try_emplace(part.file, FileEvidence{layout_->dialect}).first->second;
    const std::uint64_t data_begin = layout_->preamble.size();
    const std::uint64_t begin =
        part.begin <= data_begin
            ? data_begin
            : find_row_start(text, layout_->dialect, guess_state(text, *layout_, part.begin),
                             part.begin, std::min(part.end, text.size()));
    try {
      read_rows(text, *layout_, begin, std::max(part.end, data_begin + 1), 0, *this);
    } catch (const InputError&) {
      return;  // Only the job can tell whether it is the first bad row, or a wrong guess.
    }
  }

  void conclude() {
    AllMarkProofs proofs{};
    for (const Evidence& evidence : evidence_) {
      evidence.lend_marks(proofs);
    }
    // Where commas separate, one within a number is in quotes, and hardly a decimal mark.
    for (const auto& [number, file] : seen_) {
      if (file.marks.point + file.marks.comma == 0 && file.dialect.delimiter != ',') {
        proofs[mark_index(file.dialect)].has_lone_point |= file.marks.has_lone_point;
        proofs[mark_index(file.dialect)].has_lone_comma |= file.marks.has_lone_comma;
      }
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      columns_[i].spelling = evidence_[i].conclude(proofs);
      columns_[i].odd_value = evidence_[i].odd_value();
    }
  }

  void on_rows(const IndexedBlock& block, RowSpan firsts) override {
    std::string scratch;
    for (std::size_t column = 0; column < fields_.size(); ++column) {
      const std::optional<std::uint32_t> field = fields_[column];

      for (std::size_t row = 0; field && row < firsts.size(); ++row) {
        const Decoded value =
            decode_field(block.raw(Line{firsts[row] + *field, 1}), layout_->dialect, scratch);
        evidence_[column].add(trim_spaces(value.text), *file_);
      }
    }
  }

  void on_bad_row(std::uint64_t /*position*/, const Fault& /*fault*/,
                  std::string_view /*row*/) override {}

 private:
  const FileSet& files_;
  std::vector<ColumnFormat>& columns_;
  std::vector<Evidence> evidence_;
  const Layout* layout_ = nullptr;  // of the file being read
  FieldMap fields_;                 // in that file
  FileEvidence* file_ = nullptr;
  std::map<std::size_t, FileEvidence> seen_;
};

// The heads are laid end to end, so short streams are sampled just as plain files are. Each pipe
// gets the whole allowance, as a wrong type cannot be mended unless all of it was kept.
void sample_heads(const FileSet& files, Sampler& sampler) {
  constexpr std::size_t head_bytes = 8 << 20;
  const std::size_t count = files.files().size();
  const std::size_t sampled = std::min<std::size_t>(count, places);
  std::map<std::size_t, MemoryText> heads;
  std::uint64_t size = 0;
  for (std::size_t file = 0; file < count; ++file) {
    const bool is_pipe = !files.files()[file].is_regular;
    if (is_pipe || file * sampled % count < sampled) {
      size += heads.emplace(file, files.open_head(file, head_bytes / (is_pipe ? 1 : sampled)))
                  .first->second.size();
    }
  }
  for (const Split& split : sampled_splits(size)) {
    for (std::uint64_t start = 0; const auto& [file, head] : heads) {
      if (start < split.end && split.begin < start + head.size()) {
        sampler.read(head, {file, std::max(split.begin, start) - start,
                            std::min(split.end - start, head.size())});
      }
      start += head.size();
    }
  }
}

}  // namespace

void infer_spellings(const FileSet& files, std::vector<ColumnFormat>& columns) {
  Sampler sampler(files, columns);
  if (files.is_streamed()) {
    sample_heads(files, sampler);
  } else {
    for (const Split& split : sampled_splits(files.size())) {
      for (const FilePart& part : files.parts(split)) {
        sampler.read(files.open(part.file), part);
      }
    }
  }
  sampler.conclude();
}

}  // namespace quern::detail
