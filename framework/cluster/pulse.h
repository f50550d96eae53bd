#pragma once

#include <chrono>

#include "cluster/link.h"

namespace quern::detail {

/// The ranks form a ring, in which each tells the next that it is alive, however long its work
/// takes. For one thread at a time.
class Pulse {
 public:
  static constexpr std::uint64_t topic = ~std::uint64_t{0};
  /// With which a job ends for a silent rank: EX_TEMPFAIL, as another try may succeed.
  static constexpr int exit_status = 75;

  Pulse(Link& link, std::chrono::seconds patience, std::string node_before)
      : link_(link), patience_(patience), node_before_(std::move(node_before)) {}

  /// To be called often. Sends a beat if one is due, and ends the job if too many are missing.
  void tend();
  void hear(const Message& beat);

  /// Sends the last.
  void stop();
  bool has_neighbour_stopped() const { return has_neighbour_stopped_; }

 private:
  using Clock = std::chrono::steady_clock;

  void send(std::string_view beat);

  Link& link_;
  std::chrono::seconds patience_;
  std::string node_before_;
  Clock::time_point next_beat_;
  Clock::duration silence_{};
  bool has_stopped_ = false;
  bool has_neighbour_stopped_ = false;
};

}  // namespace quern::detail
