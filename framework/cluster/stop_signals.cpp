#include "cluster/stop_signals.h"

#include <array>
#include <atomic>
#include <mutex>

#include "quern/launch.h"

namespace quern::detail {
namespace {

constexpr std::array stop_signals = {SIGUSR1, SIGTERM};

std::atomic<int> last_signal = 0;
std::atomic<bool> are_signals_others = false;

// Handlers belong to the process: the first listener sets them, and the last puts the old back.
std::mutex listeners_mutex;
std::size_t listeners = 0;
std::array<struct sigaction, stop_signals.size()> earlier_actions;

}  // namespace

bool may_handle_signals() { return !are_signals_others; }

StopSignals::StopSignals() : is_listening_(may_handle_signals()) {
  const std::scoped_lock lock(listeners_mutex);
  if (!is_listening_ || listeners++ != 0) {
    return;
  }
  last_signal = 0;
  struct sigaction action = {};
  action.sa_handler = [](int number) { last_signal = number; };
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    sigaction(stop_signals[i], &action, &earlier_actions[i]);
  }
}

StopSignals::~StopSignals() {
  const std::scoped_lock lock(listeners_mutex);
  if (!is_listening_ || --listeners != 0) {
    return;
  }
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    sigaction(stop_signals[i], &earlier_actions[i], nullptr);
  }
}

int StopSignals::received() { return last_signal; }

}  // namespace quern::detail

void quern::leave_signals_alone() { detail::are_signals_others = true; }
