#pragma once

// `with_checkpoint` and the reviews of a job call the user's code, which starts jobs through the
// public functions. This is how those jobs hear what they run in.

#include <utility>

#include "connector/scan.h"
#include "exec/engine.h"

namespace quern::detail {

class Resuming;

/// While it lives, it holds for the jobs that start on one engine.
class Enclosure {
 public:
  /// With a `side_log`, jobs only serve another, and their bad rows go there.
  Enclosure(Engine& engine, Resuming* resuming, RejectLog* side_log)
      : engine_(engine),
        resuming_(resuming),
        side_log_(side_log),
        outer_(std::exchange(engine.enclosure, this)) {}
  Enclosure(const Enclosure&) = delete;
  Enclosure& operator=(const Enclosure&) = delete;
  ~Enclosure() { engine_.enclosure = outer_; }

  /// These give a null pointer if there is none.
  static Resuming* resuming(const Engine& engine) {
    const Enclosure* own = engine.enclosure;
    return own != nullptr ? own->resuming_ : nullptr;
  }
  static RejectLog* side_log(const Engine& engine) {
    const Enclosure* own = engine.enclosure;
    return own != nullptr ? own->side_log_ : nullptr;
  }

 private:
  Engine& engine_;
  Resuming* resuming_;
  RejectLog* side_log_;
  const Enclosure* outer_;
};

/// Passes over bad rows without a word.
class SilentLog : public RejectLog {
 public:
  void start() override {}
  void add(const Place& /*place*/, std::string_view /*cause*/, std::string_view /*text*/) override {
  }
  void commit() override {}
};

}  // namespace quern::detail
