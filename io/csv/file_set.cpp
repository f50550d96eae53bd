#include "csv/file_set.h"

#include <algorithm>

#include "csv/footer.h"
#include "csv/sniff.h"
#include "files/decode.h"
#include "kernels/cursor.h"
#include "runtime/text_source.h"

namespace quern::detail {

namespace {

bool needs_stream(const InputFile& file) { return !file.is_regular || is_compressed(file.path); }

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

}  // namespace

FileSet::FileSet(std::vector<InputFile> files, ReadOptions options, std::istream* stream)
    : files_(std::move(files)),
      options_(std::move(options)),
      stream_(stream),
      is_streamed_(!names_utf8(options_.encoding) || std::ranges::any_of(files_, needs_stream)),
      starts_{0},
      entries_(files_.size()) {
  for (const InputFile& file : files_) {
    starts_.push_back(starts_.back() + file.size);
  }
  model_ = static_cast<std::size_t>(std::ranges::max_element(files_, {}, &InputFile::size) -
                                    files_.begin());
}

std::vector<FilePart> FileSet::parts(Split split) const {
  std::vector<FilePart> parts;
  auto file =
      static_cast<std::size_t>(std::ranges::upper_bound(starts_, split.begin) - starts_.begin()) -
      1;
  for (; file < files_.size() && starts_[file] < split.end; ++file) {
    if (files_[file].size != 0) {
      parts.push_back({file, std::max(split.begin, starts_[file]) - starts_[file],
                       std::min(split.end, starts_[file + 1]) - starts_[file]});
    }
  }
  return parts;
}

bool FileSet::can_be_reread() const {
  for (std::size_t file = 0; file < files_.size(); ++file) {
    if (!files_[file].is_regular && !sniffed(file).replay->is_whole()) {
      return false;
    }
  }
  return true;
}

StreamPtr FileSet::open_stream(std::size_t file, bool only_peeks) const {
  const InputFile& input = files_[file];
  if (input.is_regular) {
    return decode(detail::open_stream(input), input.path, options_.encoding);
  }
  std::shared_ptr<Replay>& replay = entries_[file].replay;
  if (!replay) {
    replay = stream_ != nullptr ? std::make_shared<Replay>(detail::open_stream(*stream_))
                                : Replay::of(input);
  }
  try {
    return decode(replay->open(only_peeks), input.path, options_.encoding);
  } catch (const Error& error) {
    throw error.at(printable(input.path));
  }
}

MemoryText FileSet::open_head(std::size_t file, std::size_t bytes) const {
  const std::uint64_t footer = options_.skip_footer.value_or(0);
  const std::uint64_t least_lines = 100 + options_.skip.value_or(0) + footer;
  const StreamPtr stream = open_stream(file, true);
  Buffer head(bytes);
  std::size_t size = 0;
  const auto view = [&] { return std::string_view(head.data(), size); };
  try {
    for (std::size_t got = 1; got != 0; size += got) {
      if (size == head.size()) {
        if (count_lines(TextView(view()), 0, size) > least_lines ||
            size / 2 > options_.max_row_size) {
          size = last_lines(view(), 1).value_or(size);
          break;
        }
        head.resize(2 * size);
      }
      got = stream->read(head.data() + size, head.size() - size);
    }
  } catch (const Error& error) {
    throw error.at(Place{files_[file].path, 1 + count_lines(TextView(view()), 0, size)}.text());
  }
  head.resize(footer_begin(TextView(view()), options_));
  return MemoryText(std::move(head));
}

const FileSet::Entry& FileSet::sniffed(std::size_t file) const {
  Entry& entry = entries_[file];
  const std::lock_guard lock(entry.mutex);
  if (!entry.layout && is_streamed_) {
    sniff_into(entry, file, open_head(file, 8 << 10));
  } else if (!entry.layout) {
    const InputFile& input = files_[file];
    const std::uint64_t size =
        options_.skip_footer ? footer_begin(FileText(input, input.size), options_) : input.size;
    sniff_into(entry, file, FileText(input, size));
  }
  return entry;
}

void FileSet::sniff_into(Entry& entry, std::size_t file, const Text& text) const {
  // Sniffing costs as much as reading a small file, and most files of a folder begin alike.
  std::shared_ptr<const Layout> layout =
      file != model_ && files_[model_].is_regular ? sniffed(model_).layout : nullptr;
  try {
    if (!layout || layout->header.empty() || !layout->preamble.ends_with('\n') ||
        beginning(text, *layout) != sniffed(model_).beginning) {
      layout = std::make_shared<const Layout>(sniff(text, options_));
    }
    entry.beginning = file == model_ ? beginning(text, *layout) : "";
    refuse_sums(text, *layout, options_);
    if (!is_streamed_) {
      refuse_totals(text, layout->preamble.size(), *layout, options_);
    }
  } catch (const InputError& error) {
    throw Error(error.fault.cause, error.fault.hint)
        .at(Place{files_[file].path, 1 + count_lines(text, 0, error.position)}.text());
  }
  entry.data_end = text.size();
  entry.layout = std::move(layout);
}

}  // namespace quern::detail
