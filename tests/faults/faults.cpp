// A library for LD_PRELOAD that steps in at the calls that change a folder. It counts the calls on
// paths under FAULT_FOLDER, and names each on standard error. At call number FAULT_AT, or at the
// first of that name, it does as FAULT says: "fail" with a full disk, "kill" or "stop" the process.
// With FAULT_IN=reads, it steps in at the calls that read instead.

#undef _FORTIFY_SOURCE  // which would define the calls that read

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

std::string setting(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::string path_of(int descriptor) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

bool fails(const char* call, const std::string& path) {
  static std::atomic<int> calls = 0;
  static std::atomic<bool> has_struck = false;
  if (setting("FAULT_FOLDER").empty() || !path.starts_with(setting("FAULT_FOLDER"))) {
    return false;
  }
  const int number = ++calls;
  dprintf(STDERR_FILENO, "call %s %s\n", call, path.c_str());
  const std::string at = setting("FAULT_AT");
  if ((at != std::to_string(number) && at != call) || has_struck.exchange(true)) {
    return false;
  }
  if (setting("FAULT") != "fail") {
    dprintf(STDERR_FILENO, "striking %d\n", getpid());
    return std::raise(setting("FAULT") == "kill" ? SIGKILL : SIGSTOP) != 0;
  }
  errno = ENOSPC;
  return true;
}

template <class Result, class... Arguments>
Result pass_on(const char* call, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, call))(arguments...);
}

template <class Result, class... Arguments>
Result guarded(const char* call, const std::string& path, Arguments... arguments) {
  return setting("FAULT_IN") != "reads" && fails(call, path) ? -1
                                                             : pass_on<Result>(call, arguments...);
}

template <class... Arguments>
ssize_t guarded_read(const char* call, int file, Arguments... arguments) {
  return setting("FAULT_IN") == "reads" && fails(call, path_of(file))
             ? -1
             : pass_on<ssize_t>(call, file, arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" {

ssize_t read(int file, void* bytes, size_t count) {
  return guarded_read("read", file, bytes, count);
}

ssize_t pread(int file, void* bytes, size_t count, off_t offset) {
  return guarded_read("pread", file, bytes, count, offset);
}

ssize_t pread64(int file, void* bytes, size_t count, off64_t offset) {
  return guarded_read("pread64", file, bytes, count, offset);
}

ssize_t pwrite(int file, const void* bytes, size_t count, off_t offset) {
  return guarded<ssize_t>("pwrite", path_of(file), file, bytes, count, offset);
}

int fsync(int file) { return guarded<int>("fsync", path_of(file), file); }

int ftruncate(int file, off_t size) noexcept {
  return guarded<int>("ftruncate", path_of(file), file, size);
}

int mkdir(const char* path, mode_t mode) noexcept {
  return guarded<int>("mkdir", path, path, mode);
}

int link(const char* from, const char* to) noexcept { return guarded<int>("link", to, from, to); }

int rename(const char* from, const char* to) noexcept {
  return guarded<int>("rename", to, from, to);
}

int unlink(const char* path) noexcept { return guarded<int>("unlink", path, path); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
