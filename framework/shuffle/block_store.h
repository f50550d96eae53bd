#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "columns/descriptor.h"
#include "columns/wire.h"
#include "quern/batch.h"
#include "shuffle/workspace.h"

namespace quern::detail {

/// A stored batch, in memory or in a scratch file. Its memory is free again when it goes.
struct Block {
  std::shared_ptr<const Bytes> resident;
  std::uint64_t offset = 0;
  std::size_t stored_bytes = 0;
  std::size_t bytes = 0;  ///< that the batch takes when it is loaded
  /// The file that has it, if that is not the store's own.
  std::shared_ptr<const std::string> path = {};
};

/// Bytes that blocks were saved to.
struct SavedBlocks {
  std::string_view bytes;
  /// If they lie in a file that will last, a block that does not fit in memory stays there.
  std::shared_ptr<const std::string> path = {};
  std::uint64_t offset = 0;
};

/// Keeps batches in memory while the budget lasts, and then in a scratch file. The file has no
/// name, so it goes with the store, or with the process however that ends. For many threads.
class BlockStore {
 public:
  explicit BlockStore(Workspace& workspace) : workspace_(workspace) {}

  Block put(const Batch& batch);
  /// With only the `wanted` columns, if they are given.
  Batch get(const Block& block, const std::vector<bool>& wanted = {}) const;

  /// As `put_block` wrote it.
  SharedBytes get_packed(const Block& block) const;

  /// A block as it is stored, for a checkpoint or another rank's store; and the way back.
  void save(const Block& block, Bytes& out) const;
  static void save(const Batch& batch, Bytes& out);
  Block adopt(const SavedBlocks& saved, WireReader& in);

  bool has_spilled() const { return end_ != 0 || has_others_files_; }

 private:
  std::shared_ptr<const Bytes> try_to_hold(std::string_view wire);
  Block keep(std::string_view wire, std::size_t bytes);
  void read(const Block& block, char* out) const;
  void open_file();
  Error failure(std::string_view action) const;

  Workspace& workspace_;
  std::mutex opening_;
  Descriptor file_;
  std::atomic<std::uint64_t> end_ = 0;
  std::atomic<bool> has_others_files_ = false;
};

}  // namespace quern::detail
