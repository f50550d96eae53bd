#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "table/commits/claims.h"

namespace quern::detail {

class Engine;

/// A change in the making. All ranks have one, and keep its manifests equal.
class Transaction {
 public:
  struct Options {
    bool may_create = false;
    /// As in CompactOptions. If given, leftovers are sought even where none are expected.
    std::optional<std::chrono::seconds> keep = {};
  };

  /// Has `work` change `next()`, and commits that unless it is as it was. If this throws, the
  /// table is as it was, unless the error says otherwise. Returns its version. Collective.
  static std::uint64_t run(Engine& engine, const std::string& path, const Options& options,
                           const std::function<void(Transaction&)>& work);

  Engine& engine() const { return engine_; }
  const TableFolder& folder() const { return folder_; }
  /// What the names of its files begin with.
  const std::string& token() const { return token_; }
  /// The version that it starts from.
  const Manifest& base() const { return base_; }
  Manifest& next() { return next_; }

  /// Writes a new file in `subfolder`, which is empty or ends in a slash. For many threads.
  StoredFile write(const std::string& subfolder, std::string_view kind, std::string_view bytes);
  StoredFile write(const std::string& subfolder, std::string_view kind, const Buffer& bytes) {
    return write(subfolder, kind, std::string_view(bytes.data(), bytes.size()));
  }

  /// Makes it fail if another writer changes any partition, and not only one of its own.
  void depend_on_all() { depends_on_all_ = true; }

 private:
  Transaction(Engine& engine, const std::string& path, const Options& options);

  void begin();
  std::uint64_t commit();
  Manifest merged_with(const Manifest& theirs) const;
  void clean_up(bool has_failed) noexcept;

  Engine& engine_;
  TableFolder folder_;
  Options options_;
  std::optional<Claim> claim_;  // on rank 0
  std::string token_;
  Manifest base_;
  Manifest next_;
  bool depends_on_all_ = false;
  bool has_leftovers_ = false;
  std::mutex mutex_;
  std::vector<std::string> written_;
};

}  // namespace quern::detail
