#include "formats/csv/file_set.h"

#include <algorithm>

#include "connector/splits.h"
#include "formats/csv/guess/dialects.h"
#include "formats/csv/guess/footer.h"
#include "formats/csv/guess/sniff.h"
#include "kernels/cursor.h"

namespace quern::detail {

namespace {

// The bytes where `layout` has its preamble, and whether each field of the next line is empty, or
// starts with a digit or otherwise.
std::string beginning(const Text& text, const Layout& layout) {
  constexpr std::size_t longest_line = 512;
  const std::string start = text.substr(0, layout.preamble.size() + longest_line);
  std::string shape = start.substr(0, layout.preamble.size());
  for (std::size_t i = shape.size(); i < start.size() && start[i] != '\n' && start[i] != '\r';
       ++i) {
    if (start[i] == layout.dialect.delimiter) {
      shape += ',';
    } else if (start[i] != '"' && start[i] != '-' &&
               (shape.size() == layout.preamble.size() || shape.back() == ',')) {
      shape += is_digit(start[i]) ? '0' : 'a';
    }
  }
  return shape;
}

/// A text whose end is read once, as the checks for totals look at it many times.
class KeptEnd final : public Text {
 public:
  explicit KeptEnd(const Text& text)
      : text_(text),
        begin_(text.size() - std::min<std::uint64_t>(text.size(), 512)),
        end_(text.substr(begin_, text.size())) {}

  std::uint64_t size() const override { return text_.size(); }
  void read(std::uint64_t offset, char* out, std::size_t count) const override {
    if (offset >= begin_) {
      end_.copy(out, count, offset - begin_);
    } else {
      text_.read(offset, out, count);
    }
  }

 private:
  const Text& text_;
  std::uint64_t begin_;
  std::string end_;
};

}  // namespace

FileSet::FileSet(std::vector<InputFile> listed, ReadOptions options, std::istream* stream,
                 std::optional<Envelope> envelope)
    : InputFiles(std::move(listed), options.encoding, stream),
      options_(std::move(options)),
      envelope_(std::move(envelope)),
      is_streamed_(need_streams() || envelope_),
      model_(static_cast<std::size_t>(std::ranges::max_element(files(), {}, &InputFile::size) -
                                      files().begin())),
      entries_(files().size()) {}

StreamPtr FileSet::open_stream(std::size_t file, bool only_peeks) const {
  StreamPtr text = open_decoded(file, only_peeks);
  return envelope_ ? envelope_->unwrap(std::move(text)) : std::move(text);
}

FileSet::Head FileSet::open_head(std::size_t file, std::size_t bytes) const {
  const std::uint64_t footer = options_.skip_footer.value_or(0);
  const std::uint64_t least_lines = 100 + options_.skip.value_or(0) + footer;
  const StreamPtr stream = open_stream(file, true);
  Buffer head(bytes);
  std::size_t size = 0;
  bool is_whole = true;
  const auto view = [&] { return std::string_view(head.data(), size); };
  try {
    for (std::size_t got = 1; got != 0; size += got) {
      if (size == head.size()) {
        if (count_lines(TextView(view()), 0, size) > least_lines ||
            size / 2 > options_.max_row_size) {
          size = last_lines(view(), 1).value_or(size);
          is_whole = false;
          break;
        }
        head.resize(2 * size);
      }
      got = stream->read(head.data() + size, head.size() - size);
    }
  } catch (const Error& error) {
    throw error.at(Place{files()[file].path, 1 + count_lines(TextView(view()), 0, size)}.text());
  }
  head.resize(footer_begin(TextView(view()), options_));
  return {MemoryText(std::move(head)), is_whole};
}

const FileSet::Entry& FileSet::sniffed(std::size_t file) const {
  Entry& entry = entries_[file];
  const std::scoped_lock lock(entry.mutex);
  if (!entry.layout && is_streamed_) {
    sniff_into(entry, file, open_head(file, 8 << 10).text);
  } else if (!entry.layout) {
    const InputFile& input = files()[file];
    const std::uint64_t size =
        options_.skip_footer ? footer_begin(FileText(input, input.size), options_) : input.size;
    sniff_into(entry, file, KeptEnd(FileText(input, size)));
  }
  return entry;
}

void FileSet::sniff_into(Entry& entry, std::size_t file, const Text& text) const {
  // Sniffing costs as much as reading a small file, and most files of a folder begin alike.
  std::shared_ptr<const Layout> layout =
      file != model_ && files()[model_].is_regular ? sniffed(model_).layout : nullptr;
  try {
    if (!layout || layout->header.empty() || !layout->preamble.ends_with('\n') ||
        beginning(text, *layout) != sniffed(model_).beginning) {
      layout = std::make_shared<const Layout>(sniff(files()[file].path, text, options_));
    }
    entry.beginning = file == model_ ? beginning(text, *layout) : "";
    if (!is_streamed_) {
      refuse_sums({text, layout->preamble.size()}, text, text.size(), *layout, options_);
      refuse_totals(text, layout->preamble.size(), *layout, options_);
    }
  } catch (const InputError& error) {
    throw Error(error.fault.cause, error.fault.hint)
        .at(Place{files()[file].path, 1 + count_lines(text, 0, error.position)}.text());
  }
  entry.data_end = text.size();
  entry.layout = std::move(layout);
}

}  // namespace quern::detail
