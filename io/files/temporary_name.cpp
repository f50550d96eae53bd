#include "files/temporary_name.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "quern/error.h"

namespace quern::detail {
namespace {

// What users, shells and batch systems end a job with.
constexpr std::array ending_signals = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                       SIGUSR2, SIGPIPE, SIGXCPU, SIGXFSZ};

std::array<std::atomic<const char*>, 256> paths;
std::atomic<pid_t> owner;    // A forked child must leave the files alone.
std::atomic<int> unlinking;  // how many calls of `unlink_all` are reading `paths`
std::mutex changes;

void unlink_all() {
  if (getpid() != owner) {
    return;
  }
  ++unlinking;
  for (const auto& entry : paths) {
    if (const char* path = entry) {
      unlink(path);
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
  replace_handlers(SIG_DFL, end_process);
}

TemporaryName::~TemporaryName() {
  unlink(c_str());
  const std::scoped_lock lock(changes);
  *find_entry(c_str()) = nullptr;
  while (unlinking != 0) {  // A handler on another thread may still hold the path.
  }
  if (std::ranges::all_of(paths, [](const auto& entry) { return entry == nullptr; })) {
    replace_handlers(end_process, SIG_DFL);
  }
}

}  // namespace quern::detail
