#include "formats/hdf5/library.h"

#include <fmt/format.h>

#include <memory>

#include "formats/hdf5/arrays.h"

namespace quern::detail {

std::unique_lock<std::recursive_mutex> lock_hdf5() {
  static std::recursive_mutex mutex;
  // At exit the library would try again to write a file that it failed to close, and crash.
  static const herr_t is_ready = H5dont_atexit();
  static_cast<void>(is_ready);
  std::unique_lock lock(mutex);
  // A thread-safe build of the library keeps this setting for each thread.
  thread_local const herr_t is_quiet = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  static_cast<void>(is_quiet);
  // It may open the files behind links and virtual datasets with the default's locking, and then
  // takes one that is locked, or open with other locking, for one that is not there.
  static const herr_t is_lockless = H5Pset_file_locking(H5P_FILE_ACCESS_DEFAULT, false, true);
  static_cast<void>(is_lockless);
  return lock;
}

Error hdf5_error(std::string_view action) {
  std::string reason;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
    if (depth == 0 && error->desc != nullptr) {
      *static_cast<std::string*>(out) = error->desc;
    }
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  H5Eclear2(H5E_DEFAULT);
  // A failed system call is described at great length, around the system's own words.
  constexpr std::string_view mark = "error message = '";
  if (const std::size_t at = reason.find(mark); at != std::string::npos) {
    reason.erase(0, at + mark.size());
    reason.erase(std::min(reason.find('\''), reason.size()));
  }
  return Error(fmt::format("cannot {}{}{}", action, reason.empty() ? "" : ": ", printable(reason)));
}

Handle::~Handle() {
  if (id_ >= 0) {
    const auto lock = lock_hdf5();
    H5Idec_ref(id_);
  }
}

void Handle::close(std::string_view action) {
  const auto lock = lock_hdf5();
  checked(H5Idec_ref(std::exchange(id_, -1)), action);
}

Handle file_access() {
  const auto lock = lock_hdf5();
  Handle access(H5Pcreate(H5P_FILE_ACCESS), "start HDF5");
  checked(H5Pset_file_locking(access.get(), false, true), "start HDF5");
  return access;
}

std::string fetch_text(const std::function<ssize_t(char* out, std::size_t size)>& fetch) {
  std::string text(static_cast<std::size_t>(checked(fetch(nullptr, 0), "read a name")), '\0');
  checked(fetch(text.data(), text.size() + 1), "read a name");
  return text;
}

Handle row_of(hid_t type, const std::string& member) {
  constexpr std::string_view action = "make a type";
  Handle row(member.empty() ? H5Tcopy(type) : H5Tcreate(H5T_COMPOUND, H5Tget_size(type)), action);
  if (!member.empty()) {
    checked(H5Tinsert(row.get(), member.c_str(), 0, type), action);
  }
  return row;
}

std::string member_name(hid_t type, unsigned member) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, member),
                                                      H5free_memory);
  return name ? name.get() : throw hdf5_error("read a type");
}

std::string object_name(std::string_view column) {
  std::string name;
  for (const char c : column) {
    name += c == '%' || c == '/' || c == '\0' || column == "." ? fmt::format("%{:02X}", int{c})
                                                               : std::string(1, c);
  }
  return name.empty() ? "%" : name;
}

}  // namespace quern::detail
