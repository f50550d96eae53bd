#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "connector/host.h"

namespace quern::detail {

/// Where bytes go, whatever their format. Every rank has one. The calls and their order are a
/// Sink's; one that is destroyed before `commit` leaves things as they were, as far as it can.
class Destination {
 public:
  virtual ~Destination() = default;

  /// Starts an empty output, or starts over. Collective.
  virtual void start() = 0;

  /// If false, only rank 0 writes, and in order. Known after `start`.
  virtual bool writes_anywhere() const { return false; }

  /// In place of `write`, for a library that opens the output itself: its path until the commit.
  /// On rank 0, after `start`.
  virtual std::string draft_path() {
    throw Error("this format needs a file, and not a stream", "name one with " + setting("output"));
  }

  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;
  virtual void flush() {}
  virtual void commit() = 0;
};

/// The destination for `path`, where "-" is standard output. It refuses a folder, and a file for
/// which `is_input` is true. Collective; call it inside `Host::together`, as only rank 0 looks.
std::unique_ptr<Destination> open_destination(
    Host& host, const std::string& path,
    const std::function<bool(const std::string& path)>& is_input);

}  // namespace quern::detail
