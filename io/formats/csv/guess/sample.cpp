#include "formats/csv/guess/sample.h"

#include <algorithm>
#include <map>

#include "columns/names.h"
#include "connector/splits.h"
#include "formats/csv/field_map.h"
#include "formats/csv/guess/footer.h"
#include "formats/csv/row_starts.h"
#include "formats/csv/rows.h"
#include "formats/csv/stream_text.h"
#include "typing/sample.h"

namespace quern::detail {
namespace {

class Sampler final : public RowHandler {
 public:
  Sampler(const FileSet& files, std::vector<ColumnFormat>& columns)
      : files_(files), columns_(columns), sample_(columns, files.options()) {}

  void conclude() { sample_.conclude(); }

  // `part` lies in `text`, which is that file or its head.
  void read(const Text& text, const FilePart& part) {
    layout_ = &files_.layout(part.file);
    if (part.begin >= text.size()) {
      return;
    }
    fields_ = find_fields(columns_, *layout_, files_.options());
    sample_.start_file(part.file, layout_->dialect.delimiter);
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
          sample_.add(column, trim_spaces(value.text), value.was_formula);
        }
      }
    }
  }

  void on_bad_row(std::uint64_t /*position*/, const Fault& /*fault*/,
                  std::string_view /*row*/) override {}

 private:
  const FileSet& files_;
  std::vector<ColumnFormat>& columns_;
  TypeSample sample_;
  const Layout* layout_ = nullptr;  // of the file being read
  FieldMap fields_;                 // in that file
};

// Samples texts that are laid end to end. `open` gives that of a file, less its footer.
template <class Open>
void sample_texts(const std::vector<std::uint64_t>& sizes, Open open, Sampler& sampler) {
  decltype(open(0)) text;
  for (std::size_t file = sizes.size(); const FilePart& part : sampled_parts(sizes)) {
    text = std::exchange(file, part.file) == part.file ? std::move(text) : open(file);
    sampler.read(*text, part);
  }
}

// Each pipe gets the whole allowance, as a wrong type cannot be mended unless all of it was kept.
bool sample_heads(const FileSet& files, Sampler& sampler) {
  constexpr std::size_t head_bytes = 8 << 20;
  const std::size_t count = files.files().size();
  const std::size_t sampled = std::min<std::size_t>(count, 32);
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
