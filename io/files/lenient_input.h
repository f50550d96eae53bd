#pragma once

#include <optional>

#include "files/rejects.h"
#include "runtime/watched_input.h"

namespace quern::detail {

/// What every input that knows its rows' places does about bad ones: `rejects` and `relaxed`.
class LenientInput : public TextInput, public WatchedInput {
 public:
  /// The rejects may not be written over one of `files`.
  LenientInput(Engine& engine, ReadOptions options, const std::vector<InputFile>& files);

  const ReadOptions& options() const { return options_; }

  /// Whether the job that is running must leave a pipe whole for a later one.
  bool is_peeked_at() const;

  RejectLog* rejects() final { return rejects_ ? &*rejects_ : nullptr; }
  void rethrow() const final;
  std::string fingerprint() const final { return fingerprint_of(listed_); }
  void end_scan(Team& team) const final { expect_unchanged(listed_, team); }

  /// Under `relaxed`, drops and counts the faults of values that cannot be read. Those stay null,
  /// or become false among booleans that have no default.
  void relax(const std::string& column, Column& values, Faults& faults, LazyScan& scan) const;

 protected:
  Engine& engine() const { return engine_; }
  bool sets_aside_in(const std::string& path) const { return rejects_ && rejects_->is_at(path); }

 private:
  Engine& engine_;
  ReadOptions options_;
  std::vector<InputFile> listed_;
  std::optional<RejectFile> rejects_;
};

}  // namespace quern::detail
