#include "files/temporary_name.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "quern/error.h"
#include "quern/launch.h"

namespace quern::detail {
namespace {

// What users, shells and batch systems end a job with.
constexpr std::array ending_signals = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                       SIGUSR2, SIGPIPE, SIGXCPU, SIGXFSZ};

std::array<std::atomic<const char*>, 2048> paths;  // Simulated ranks share them.
std::atomic<pid_t> owner;                          // A forked child must leave the files alone.
std::atomic<int> unlinking;  // how many calls of `unlink_all` are reading `paths`
std::mutex changes;

// By system calls alone, as a signal's handler must. Other threads may still be adding files.
void remove_tree(int parent, const char* name) {
  constexpr int most_tries = 8;
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) {
    return;
  }
  for (int tries = 0; tries < most_tries && unlinkat(parent, name, AT_REMOVEDIR) != 0; ++tries) {
    const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) {
      return;
    }
    alignas(dirent64) std::array<char, 2048> entries{};
    for (long size = 0;
         (size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
      for (const char* next = entries.data(); next < entries.data() + size;) {
        const auto* entry = reinterpret_cast<const dirent64*>(next);
        if (const std::string_view own = next + offsetof(dirent64, d_name);
            own != "." && own != "..") {
          remove_tree(folder, own.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
        }
        next += entry->d_reclen;
      }
    }
    close(folder);
  }
}

void unlink_all() {
  if (getpid() != owner) {
    return;
  }
  ++unlinking;
  for (const auto& entry : paths) {
    if (const char* path = entry) {
      remove_tree(AT_FDCWD, path);
    }
  }
  --unlinking;
}

// Signals may repeat, so the handler stays in place until the files are gone.
void end_process(int signal) {
  unlink_all();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void replace_handlers(void (*from)(int), void (*to)(int)) {
  for (const int signal : ending_signals) {
    struct sigaction action = {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == from) {
      action = {};
      action.sa_handler = to;
      sigaction(signal, &action, nullptr);
    }
  }
}

auto find_entry(const char* path) {
  return std::ranges::find_if(paths, [path](const auto& entry) { return entry == path; });
}

}  // namespace

TemporaryName::TemporaryName(std::string path) : path_(std::move(path)) {
  const std::scoped_lock lock(changes);
  auto* const entry = find_entry(nullptr);
  if (entry == paths.end()) {
    throw Error("more than the limit of " + std::to_string(paths.size()) + " outputs are open");
  }
  *entry = c_str();
  if (owner.exchange(getpid()) == 0) {
    std::atexit(unlink_all);
  }
  if (may_handle_signals()) {
    replace_handlers(SIG_DFL, end_process);
  }
}

TemporaryName::~TemporaryName() {
  remove_tree(AT_FDCWD, c_str());
  const std::scoped_lock lock(changes);
  *find_entry(c_str()) = nullptr;
  while (unlinking != 0) {  // A handler on another thread may still hold the path.
  }
  if (std::ranges::all_of(paths, [](const auto& entry) { return entry == nullptr; })) {
    replace_handlers(end_process, SIG_DFL);
  }
}

}  // namespace quern::detail
