#pragma once

// `with_checkpoint` and the reviews of a job call the user's code, which starts jobs through the
// public functions. This is how those jobs hear what they run in.

#include <utility>

#include "connector/scan.h"

namespace quern::detail {

class Engine;
class Resuming;

/// While it lives, it holds for the jobs that this thread starts on one engine.
class Enclosure {
 public:
  /// With a `side_log`, jobs only serve another, and their bad rows go there.
  Enclosure(const Engine& engine, Resuming* resuming, RejectLog* side_log)
      : engine_(engine),
        resuming_(resuming),
        side_log_(side_log),
        outer_(std::exchange(innermost(), this)) {}
  Enclosure(const Enclosure&) = delete;
  Enclosure& operator=(const Enclosure&) = delete;
  ~Enclosure() { innermost() = outer_; }

  /// These give a null pointer if there is none.
  static Resuming* resuming(const Engine& engine) {
    const Enclosure* own = of(engine);
    return own != nullptr ? own->resuming_ : nullptr;
  }
  static RejectLog* side_log(const Engine& engine) {
    const Enclosure* own = of(engine);
    return own != nullptr ? own->side_log_ : nullptr;
  }

 private:
  static const Enclosure*& innermost() {
    thread_local const Enclosure* enclosure = nullptr;
    return enclosure;
  }

  static const Enclosure* of(const Engine& engine) {
    const Enclosure* found = innermost();
    while (found != nullptr && &found->engine_ != &engine) {
      found = found->outer_;
    }
    return found;
  }

  const Engine& engine_;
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
