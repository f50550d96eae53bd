#include "files/text.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <span>

namespace quern::detail {

std::string Text::substr(std::uint64_t offset, std::uint64_t count) const {
  std::string bytes(std::min(count, size() - std::min(offset, size())), '\0');
  if (!bytes.empty()) {
    read(offset, bytes.data(), bytes.size());
  }
  return bytes;
}

FileText::FileText(const InputFile& file, std::uint64_t size)
    : file_(file), size_(size), descriptor_(open(file.path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!descriptor_.is_open()) {
    throw system_error("cannot open " + printable(file.path));
  }
  // A file this small costs more in system calls than in bytes.
  if (constexpr std::uint64_t small = 16 << 10; size != 0 && size <= small) {
    whole_.resize(size);
    read_checked(0, whole_.data(), size);
  }
}

void FileText::read(std::uint64_t offset, char* out, std::size_t count) const {
  if (whole_.size() != 0) {
    std::string_view(whole_.data(), whole_.size()).copy(out, count, offset);
  } else {
    read_checked(offset, out, count);
  }
}

void FileText::read_checked(std::uint64_t offset, char* out, std::size_t count) const {
  const int failure = descriptor_.read_at(offset, out, count) ? 0 : errno;
  try {
    if (file_.watch) {
      file_.watch->check(descriptor_.get());
    }
  } catch (const Error& error) {
    throw error.at(file_.path);
  }
  if (failure != 0) {
    errno = failure;
    throw system_error("cannot read " + printable(file_.path));
  }
}

std::uint64_t count_lines(std::string_view text, std::size_t end) {
  // A loop of a fixed length, whose count fits a byte, compiles to vector instructions.
  constexpr std::size_t stretch = 192;
  std::uint64_t lines = 0;
  std::size_t at = 0;
  for (; at + stretch <= end; at += stretch) {
    std::uint8_t feeds = 0;
    for (const char byte : std::span<const char, stretch>(&text[at], stretch)) {
      feeds = static_cast<std::uint8_t>(feeds + (byte == '\n' ? 1 : 0));
    }
    lines += feeds;
  }
  lines += static_cast<std::uint64_t>(std::ranges::count(text.substr(at, end - at), '\n'));
  const std::string_view counted = text.substr(0, end);
  for (at = counted.find('\r'); at != std::string_view::npos; at = counted.find('\r', at + 1)) {
    lines += at + 1 < text.size() && text[at + 1] == '\n' ? 0U : 1U;
  }
  return lines;
}

std::uint64_t count_lines(const Text& text, std::uint64_t begin, std::uint64_t end) {
  constexpr std::size_t step = 32 << 10;
  Buffer block(std::min<std::uint64_t>(step, end - std::min(begin, end)) + 1);
  std::uint64_t lines = 0;
  for (; begin < end; begin += step) {
    const std::size_t count = std::min<std::uint64_t>(step, end - begin);
    const std::size_t with_next = std::min<std::uint64_t>(count + 1, text.size() - begin);
    text.read(begin, block.data(), with_next);
    lines += count_lines({block.data(), with_next}, count);
  }
  return lines;
}

}  // namespace quern::detail
