#pragma once

#include <array>
#include <csignal>

namespace quern::detail {

/// While it lives, the signals of a time limit are noted and do not end the process. Launchers
/// repeat them, so a second one means no more than the first.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  /// The last that came, or 0.
  static int received();

 private:
  static constexpr std::array numbers = {SIGUSR1, SIGTERM};
  std::array<struct sigaction, numbers.size()> before_{};
};

}  // namespace quern::detail
