#include "formats/csv/stream_text.h"

#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr std::size_t stream_step = 256 << 10;

}  // namespace

std::uint64_t StreamText::measure(const FileSet& files, std::size_t file) {
  std::uint64_t size = 0;
  std::string block(stream_step, '\0');
  try {
    const StreamPtr stream = files.open_stream(file);
    while (const std::size_t got = stream->read(block.data(), block.size())) {
      size += got;
    }
  } catch (const Error&) {
    return size;  // The job reports it, unless a bad row comes first.
  }
  return size;
}

void StreamText::read(std::uint64_t offset, char* out, std::size_t count) const {
  if (!stream_ || offset < window_begin_) {
    stream_ = files_.open_stream(file_);
    window_.clear();
    window_begin_ = 0;
  }
  while (window_begin_ + window_.size() < offset + count) {
    if (const std::size_t behind = std::min<std::uint64_t>(offset - window_begin_, window_.size());
        behind > 2 * stream_step) {
      window_.erase(0, behind - stream_step / 4);
      window_begin_ += behind - stream_step / 4;
    }
    const std::size_t held = window_.size();
    window_.resize(held + std::min<std::uint64_t>(stream_step, size_ - window_begin_ - held));
    window_.resize(held + stream_->read(&window_[held], window_.size() - held));
    if (window_.size() == held) {
      throw Error(printable(files_.files()[file_].path) + " changed while it was being read");
    }
  }
  window_.copy(out, count, offset - window_begin_);
}

}  // namespace quern::detail
