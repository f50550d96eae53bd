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
}

void FileText::read(std::uint64_t offset, char* out, std::size_t count) const {
  if (!descriptor_.read_at(offset, out, count)) {
    throw errno == ENODATA
        ? Error(printable(file_.path) + " became shorter while it was being read")
        : system_error("cannot read " + printable(file_.path));
  }
}

std::uint64_t count_lines(const Text& text, std::uint64_t begin, std::uint64_t end) {
  constexpr std::size_t step = 32 << 10;
  constexpr std::size_t stretch =
      192;  // whose count fits a byte, so that the loop is one of vectors
  Buffer block(std::min<std::uint64_t>(step, end - std::min(begin, end)) + 1);
  std::uint64_t lines = 0;
  for (; begin < end; begin += step) {
    const std::size_t count = std::min<std::uint64_t>(step, end - begin);
    char* bytes = block.data();
    bytes[count] = '\0';
    text.read(begin, bytes, std::min<std::uint64_t>(count + 1, text.size() - begin));
    for (std::size_t first = 0; first < count; first += stretch) {
      std::uint8_t ends = 0;
      for (std::size_t i = first; i < std::min(first + stretch, count); ++i) {
        const char next = bytes[i + 1];
        const int feed = bytes[i] == '\n' ? 1 : 0;
        const int lone_return = bytes[i] == '\r' && next != '\n' ? 1 : 0;
        ends = static_cast<std::uint8_t>(ends + feed + lone_return);
      }
      lines += ends;
    }
  }
  return lines;
}

}  // namespace quern::detail
