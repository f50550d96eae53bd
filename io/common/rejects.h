#pragma once

#include <memory>
#include <optional>

#include "connector/host.h"
#include "connector/splits.h"
#include "files/listing.h"
#include "quern/read.h"

namespace quern::detail {

/// The rows of one file, which all inputs that name it share.
struct RejectedRows;

/// Has later jobs add to what the host's files of rejects now hold, for as long as the result
/// lives.
std::vector<std::shared_ptr<RejectedRows>> keep_rejected_rows(Host& host);

/// Collects bad rows in blocks that spill, and writes them out as a job of their own.
class RejectFile final : public RejectLog {
 public:
  /// Throws if the file could not be written, so that no work is lost to that.
  RejectFile(Host& host, const ReadOptions& options, const std::vector<InputFile>& inputs);

  /// Whether `path` names this file, which need not exist yet.
  bool is_at(const std::string& path) const;

  void start() override;
  void add(const Place& place, std::string_view cause, std::string_view text) override;
  void commit() override;

 private:
  Host& host_;
  std::string path_;
  std::optional<std::uint64_t> most_;
  std::shared_ptr<RejectedRows> rows_;  // on rank 0
};

}  // namespace quern::detail
