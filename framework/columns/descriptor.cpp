#include "columns/descriptor.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace quern::detail {
namespace {

template <class Move>
bool move_all(std::size_t count, Move move) {
  for (std::size_t done = 0; done < count;) {
    const ssize_t moved = move(done);
    if (moved > 0) {
      done += static_cast<std::size_t>(moved);
    } else if (moved == 0) {
      errno = ENODATA;
      return false;
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace

Error system_error(std::string_view what, std::string_view hint) {
  const int code = errno;
  return Error(std::string(what) + ": " + std::generic_category().message(code), hint);
}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

Descriptor::~Descriptor() {
  if (is_open()) {
    close(descriptor_);
  }
}

bool Descriptor::read_at(std::uint64_t offset, char* out, std::size_t count) const {
  return move_all(count, [&](std::size_t done) {
    return pread(descriptor_, out + done, count - done, static_cast<off_t>(offset + done));
  });
}

bool Descriptor::write_at(std::uint64_t offset, std::string_view bytes) const {
  return move_all(bytes.size(), [&](std::size_t done) {
    return pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                  static_cast<off_t>(offset + done));
  });
}

}  // namespace quern::detail
