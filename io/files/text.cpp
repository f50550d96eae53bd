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

FileText::FileText(const InputFile& file)
    : file_(file), descriptor_(open(file.path.c_str(), O_RDONLY | O_CLOEXEC)) {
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
  constexpr std::uint64_t step = 64 << 10;
  std::uint64_t lines = 0;
  for (; begin < end; begin += step) {
    const std::size_t count = std::min(step, end - begin);
    const std::string block = text.substr(begin, count + 1);
    const char* bytes = block.c_str();
    std::uint32_t in_block = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const char next = bytes[i + 1];
      in_block += bytes[i] == '\n' ? 1U : 0U;
      in_block += bytes[i] == '\r' && next != '\n' ? 1U : 0U;
    }
    lines += in_block;
  }
  return lines;
}

}  // namespace quern::detail
