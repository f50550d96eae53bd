#pragma once

#include <csignal>

namespace quern::detail {

/// While any lives, the signals of a time limit are noted and do not end the process. Launchers
/// repeat them, so a second one means no more than the first. Jobs that run at once all hear them.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  /// The last that came, or 0.
  static int received();

 private:
  bool is_listening_;
};

}  // namespace quern::detail
