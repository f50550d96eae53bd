#include "cluster/pulse.h"

#include <fmt/format.h>

#include <cstdio>

#include "quern/error.h"

namespace quern::detail {

void Pulse::send(std::string_view beat) {
  link_.send((link_.rank() + 1) % link_.size(), topic, std::make_shared<const Bytes>(beat));
}

// Silence is counted in this rank's own beats, so a job that is suspended whole goes on afterwards.
void Pulse::tend() {
  constexpr std::chrono::milliseconds interval{250};
  const Clock::time_point now = Clock::now();
  if (now < next_beat_) {
    return;
  }
  next_beat_ = now + interval;
  if (!has_stopped_) {
    send("");
  }
  silence_ += interval;
  if (silence_ > patience_ && !has_neighbour_stopped_) {
    fmt::print(stderr,
               "quern: rank {} on {} has not answered for {} s\n"
               "  its node or the network may be down; QUERN_RANK_TIMEOUT sets the seconds\n",
               (link_.rank() + link_.size() - 1) % link_.size(), printable(node_before_),
               patience_.count());
    link_.abort(exit_status);
  }
}

void Pulse::hear(const Message& beat) {
  silence_ = {};
  has_neighbour_stopped_ = has_neighbour_stopped_ || !beat.bytes.empty();
}

void Pulse::stop() {
  has_stopped_ = true;
  send("last");
}

}  // namespace quern::detail
