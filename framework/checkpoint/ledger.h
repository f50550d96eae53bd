#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "checkpoint/state.h"
#include "columns/descriptor.h"
#include "connector/journal.h"
#include "shuffle/block_store.h"

namespace quern::detail {

class Checkpoint;

/// What one piece of a job's work has in the checkpoint: a small mark, which is the same on all
/// ranks, and pieces that any rank has put.
///
/// Ledgers nest as the work does, and one is found again by its place in the one around it. So
/// every run must open the same ones in the same order; a choice that depends on the layout goes
/// through `decided`. Methods are for the main thread of all ranks, unless they say otherwise.
class Ledger final : public Journal {
 public:
  using Restore = std::function<void(const SavedBlocks& piece, std::size_t thread)>;

  /// With no checkpoint it holds nothing and saves nothing. One with a `name` stands by itself,
  /// wherever it is opened. Throws if what is saved in its place is of another `kind`.
  Ledger(Checkpoint* checkpoint, std::string_view kind, std::string_view name = {});
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger() override;

  bool is_on() const { return checkpoint_ != nullptr; }

  /// Empty if none was set.
  std::string_view mark() const { return is_on() ? entry_->mark : std::string_view(); }
  void set_mark(Bytes mark);

  void put(std::string_view bytes, std::uint64_t number) override;
  /// For a saver that writes all anew.
  void drop_pieces();
  /// Savers of inner ledgers go first.
  void on_save(std::function<void()> saver) override { saver_ = std::move(saver); }

  /// Deals the saved pieces to the ranks and their threads.
  void restore(const Restore& use) const;
  void replay(std::size_t bytes, const std::function<void(Pieces own)>& use) override;
  /// All of them, in the order of `replay`, and the bytes of one. Not collective.
  std::vector<SavedPiece> pieces() const;
  Bytes read(const SavedPiece& piece) const;

  /// Runs `work`, unless an earlier run has finished it. What the ledgers within hold is then of no
  /// more use, and the job saves.
  void once(const std::function<void()>& work);

 private:
  friend class Checkpoint;

  SavedPiece write(std::string_view bytes, std::uint64_t number);
  std::vector<SavedPiece> listed_in(const SavedPiece& list) const;
  void list_new_pieces();

  Checkpoint* checkpoint_;
  std::string path_;
  LedgerEntry* entry_ = nullptr;
  std::size_t children_ = 0;
  std::function<void()> saver_;
  bool writes_anew_ = false;

  // Of the coming save.
  std::mutex mutex_;
  Descriptor file_;
  std::uint64_t end_ = 0;
  Bytes new_pieces_;
};

/// What an earlier run chose at this point of the job, or else `choice`.
template <class T>
T decided(Checkpoint* checkpoint, std::string_view kind, T choice) {
  Ledger ledger(checkpoint, kind);
  if (WireReader in(ledger.mark()); !in.done()) {
    return in.get<T>();
  }
  Bytes mark;
  put(mark, choice);
  ledger.set_mark(std::move(mark));
  return choice;
}

}  // namespace quern::detail
