#pragma once

namespace quern::detail {

class Team;

/// A Source or TextInput whose files another program may change while a job reads them.
class WatchedInput {
 public:
  virtual ~WatchedInput() = default;

  /// Each rank calls it once a scan has read all that it needs. Throws if a file has changed.
  virtual void end_scan(Team& team) const = 0;
};

}  // namespace quern::detail
