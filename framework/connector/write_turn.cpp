// The turn is a lock on one byte of /dev/null. Every node has its own, and no lock outlives its
// process. On the output itself, a lock would be a call to the file server.

#include "connector/write_turn.h"

#include <fcntl.h>

#include <cerrno>

namespace quern::detail {
namespace {

bool is_refused(const Descriptor& file, std::uint32_t key, bool takes) {
  struct flock lock = {};
  lock.l_type = takes ? F_WRLCK : F_UNLCK;
  lock.l_start = key;
  lock.l_len = 1;
  return file.is_open() && fcntl(file.get(), F_OFD_SETLK, &lock) != 0 && errno == EAGAIN;
}

}  // namespace

WriteTurn::WriteTurn(std::uint32_t key)
    : file_(open("/dev/null", O_WRONLY | O_CLOEXEC)), key_(key) {}

bool WriteTurn::try_take() const { return !is_refused(file_, key_, true); }

void WriteTurn::give_back() const { is_refused(file_, key_, false); }

}  // namespace quern::detail
