// What all callers of HDF5 share. The library is not thread-safe, so each call is made under a
// lock.
#pragma once

#include <hdf5.h>

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "quern/error.h"

namespace quern::detail {

/// Takes the lock, which a thread may take again. The first call also readies the library.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_hdf5();

/// "cannot `action`", with the library's reason for its last failure. Needs the lock.
Error hdf5_error(std::string_view action);

/// Returns the result of a call, or throws if it is negative.
template <class Result>
Result checked(Result result, std::string_view action) {
  if (result < 0) {
    throw hdf5_error(action);
  }
  return result;
}

/// Owns an open object of any kind. It takes the lock to close it.
class Handle {
 public:
  Handle() = default;
  /// Throws if `id` stands for a failure.
  Handle(hid_t id, std::string_view action) : id_(checked(id, action)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  hid_t get() const { return id_; }

  /// Closes it now, and throws if that fails, as it may for a file that was written.
  void close(std::string_view action);

 private:
  hid_t id_ = -1;
};

/// How quern opens and creates files: without the locks that cluster file systems often lack.
Handle file_access();

/// The text of a call that fills a buffer, and that returns the whole length. Needs the lock.
std::string fetch_text(const std::function<ssize_t(char* out, std::size_t size)>& fetch);

/// A compound that has only `member`, of `type`; or `type` itself if that is empty. Needs the lock.
Handle row_of(hid_t type, const std::string& member);

/// Of a compound or an enumeration. Needs the lock.
std::string member_name(hid_t type, unsigned member);

}  // namespace quern::detail
