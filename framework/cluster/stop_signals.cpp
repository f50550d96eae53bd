#include "cluster/stop_signals.h"

#include <atomic>

namespace quern::detail {
namespace {

std::atomic<int> last_signal = 0;

}  // namespace

StopSignals::StopSignals() {
  last_signal = 0;
  struct sigaction action = {};
  action.sa_handler = [](int number) { last_signal = number; };
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    sigaction(numbers[i], &action, &before_[i]);
  }
}

StopSignals::~StopSignals() {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    sigaction(numbers[i], &before_[i], nullptr);
  }
}

int StopSignals::received() { return last_signal; }

}  // namespace quern::detail
