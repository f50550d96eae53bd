#include "files/text.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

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

std::uint64_t count_lines(const Text& text, std::uint64_t begin, std::uint64_t end) {
  // A loop of a fixed length, whose count fits a byte, compiles to vector instructions.
  constexpr std::size_t stretch = 192;
  constexpr std::size_t step = 128 * stretch;
  Buffer block(std::min<std::uint64_t>(step, end - std::min(begin, end)) + stretch + 1);
  std::uint64_t lines = 0;
  for (; begin < end; begin += step) {
    const std::size_t count = std::min<std::uint64_t>(step, end - begin);
    char* bytes = block.data();
    bytes[count] = '\0';
    text.read(begin, bytes, std::min<std::uint64_t>(count + 1, text.size() - begin));
    lines -= bytes[count - 1] == '\r' && bytes[count] == '\n' ? 1 : 0;
    std::fill_n(bytes + count, stretch + 1, '\0');
    for (const char* first = bytes; first < bytes + count; first += stretch) {
      std::uint8_t ends = 0;
      for (std::size_t i = 0; i < stretch; ++i) {
        const int is_return = first[i] == '\r' ? 1 : 0;
        const int is_feed = first[i] == '\n' ? 1 : 0;
        const int is_followed = first[i + 1] == '\n' ? 1 : 0;
        ends = static_cast<std::uint8_t>(ends + is_feed + (is_return & ~is_followed));
      }
      lines += ends;
    }
  }
  return lines;
}

}  // namespace quern::detail
