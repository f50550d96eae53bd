#pragma once

#include <memory>
#include <optional>

#include "connector/host.h"
#include "connector/splits.h"
#include "files/listing.h"
#include "quern/read.h"

namespace quern::detail {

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
  Schema schema_ = {
      {"file", Type::Text}, {"line", Type::Int64}, {"cause", Type::Text}, {"text", Type::Text}};
  std::shared_ptr<Spool> rows_;
  std::optional<BatchBuilder> builder_;
  std::uint64_t count_ = 0;
};

}  // namespace quern::detail
