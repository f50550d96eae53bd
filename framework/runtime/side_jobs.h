#pragma once

#include <string>
#include <vector>

#include "runtime/engine.h"
#include "runtime/scoped.h"
#include "runtime/text_source.h"

namespace quern::detail {

/// While it lives, jobs only serve another: they save no checkpoint, and pass over
/// bad rows without a word.
class SideJobs final : private RejectLog {
 public:
  /// It notes the places of rows that are bad for `noted_cause`.
  explicit SideJobs(Engine& engine, std::string noted_cause = {})
      : noted_cause_(std::move(noted_cause)),
        log_(engine.side_log, this),
        resuming_(engine.resuming, nullptr) {}

  /// On rank 0.
  std::vector<std::string>& places() { return places_; }

 private:
  void start() override {}
  void add(const Place& place, std::string_view cause, std::string_view /*text*/) override {
    if (cause == noted_cause_) {
      places_.push_back(place.text());
    }
  }
  void commit() override {}

  std::string noted_cause_;
  std::vector<std::string> places_;
  Scoped<RejectLog*> log_;
  Scoped<Resuming*> resuming_;
};

}  // namespace quern::detail
