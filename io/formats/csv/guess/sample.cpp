#include "formats/csv/guess/sample.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "columns/names.h"
#include "connector/splits.h"
#include "formats/csv/guess/evidence.h"
#include "formats/csv/guess/footer.h"
#include "formats/csv/row_starts.h"
#include "formats/csv/rows.h"
#include "formats/csv/stream_text.h"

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
      const std::optional<std::uint32_t> name = fields_[column];
      if (!name || (!layout_->stacks.empty() && name == stacked_symbol)) {
        continue;
      }
      for (std::size_t i = 0; i < std::max<std::size_t>(layout_->stacks.size(), 1); ++i) {
        const std::uint32_t field =
            layout_->stacks.empty() ? *name : layout_->stacks[i].fields[*name];
        for (const std::uint32_t first : firsts) {
          const Decoded value =
              decode_field(block.raw(Line{first + field, 1}), layout_->dialect, scratch);
          evidence_[column].add(trim_spaces(value.text), value.was_formula, *file_);
        }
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

// Samples texts that are laid end to end. `open` gives that of a file, less its footer.
template <class Open>
void sample_texts(const std::vector<std::uint64_t>& sizes, Open open, Sampler& sampler) {
  const std::vector<Split> splits =
      sampled_splits(std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0}));
  std::uint64_t start = 0;
  for (std::size_t file = 0; file < sizes.size(); start += sizes[file++]) {
    decltype(open(file)) text;
    for (const Split& split : splits) {
      if (sizes[file] != 0 && start < split.end && split.begin < start + sizes[file]) {
        text = text ? std::move(text) : open(file);
        sampler.read(*text, {file, std::max(split.begin, start) - start,
                             std::min(split.end - start, sizes[file])});
      }
    }
  }
}

// Each pipe gets the whole allowance, as a wrong type cannot be mended unless all of it was kept.
bool sample_heads(const FileSet& files, Sampler& sampler) {
  constexpr std::size_t head_bytes = 8 << 20;
  const std::size_t count = files.files().size();
  const std::size_t sampled = std::min<std::size_t>(count, places);
  std::map<std::size_t, std::unique_ptr<Text>> heads;
  std::vector<std::uint64_t> sizes(count);
  bool is_whole = count == sampled && !files.options().skip_footer;
  for (std::size_t file = 0; file < count; ++file) {
    const bool is_pipe = !files.files()[file].is_regular;
    if (is_pipe || file * sampled % count < sampled) {
      FileSet::Head head = files.open_head(file, head_bytes / (is_pipe ? 1 : sampled));
      is_whole = is_whole && head.is_whole;
      sizes[file] = head.text.size();
      heads[file] = std::make_unique<MemoryText>(std::move(head.text));
    }
  }
  sample_texts(
      sizes, [&](std::size_t file) { return std::move(heads[file]); }, sampler);
  return !is_whole;
}

}  // namespace

bool infer_spellings(const FileSet& files, std::vector<ColumnFormat>& columns) {
  Sampler sampler(files, columns);
  bool has_more = false;
  if (files.is_streamed()) {
    has_more = sample_heads(files, sampler);
  } else {
    std::vector<std::uint64_t> sizes;
    std::ranges::transform(files.files(), std::back_inserter(sizes), &InputFile::size);
    sample_texts(
        sizes, [&](std::size_t file) { return std::make_unique<FileText>(files.open(file)); },
        sampler);
  }
  sampler.conclude();
  return has_more;
}

void infer_spellings(const FileSet& files, const std::vector<std::uint64_t>& sizes,
                     std::vector<ColumnFormat>& columns) {
  Sampler sampler(files, columns);
  const auto open = [&](std::size_t file) {
    const std::uint64_t size = footer_begin(StreamText(files, file, sizes[file]), files.options());
    return std::make_unique<StreamText>(files, file, size);
  };
  sample_texts(sizes, open, sampler);
  sampler.conclude();
}

}  // namespace quern::detail
