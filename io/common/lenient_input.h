#pragma once

#include <optional>

#include "common/rejects.h"
#include "connector/splits.h"

namespace quern::detail {

/// What every input that knows its rows' places does about bad ones: `rejects` and `relaxed`.
class LenientInput : public CuttingSource {
 public:
  /// The rejects may not be written over one of `files`.
  LenientInput(Host& host, ReadOptions options, const std::vector<InputFile>& files);

  const ReadOptions& options() const { return options_; }

  SourceTraits traits() const override;
  RejectLog* rejects() final { return rejects_ ? &*rejects_ : nullptr; }
  std::string fingerprint() const final;
  bool reads(const std::string& path) const override;
  std::string explain(const ScanRequest& request) const override;

  /// For each file, whether the request may want rows of it.
  virtual std::vector<bool> files_for(const ScanRequest& request) const;

  /// Throws if a file is not as it was listed.
  void expect_files_unchanged() const;

  /// Under `relaxed`, drops and counts the faults of values that cannot be read. Those stay null,
  /// or become false among booleans that have no default.
  void relax(const std::string& column, Column& values, Faults& faults, LazyScan& scan) const;

 protected:
  Host& host() const { return host_; }

 private:
  Host& host_;
  ReadOptions options_;
  std::vector<InputFile> listed_;
  std::optional<RejectFile> rejects_;
};

}  // namespace quern::detail
