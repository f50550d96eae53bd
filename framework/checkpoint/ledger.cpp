#include "checkpoint/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "checkpoint/checkpoint.h"

namespace quern::detail {

Ledger::Ledger(Checkpoint* checkpoint, std::string_view kind, std::string_view name)
    : checkpoint_(checkpoint), path_(name) {
  if (!is_on()) {
    return;
  }
  if (name.empty()) {
    Ledger& outer = *checkpoint_->open_.back();
    path_ = fmt::format("{}/{}", outer.path_, outer.children_++);
  }
  entry_ = &checkpoint_->state_.ledgers[path_];
  if (entry_->is_blank()) {
    *entry_ = {std::string(kind), checkpoint_->state_.ledgers_made++};
  }
  checkpoint_->expect_equal(entry_->kind, std::string(kind));
  checkpoint_->open_.push_back(this);
}

Ledger::~Ledger() {
  if (is_on()) {
    checkpoint_->open_.pop_back();
  }
}

void Ledger::set_mark(Bytes mark) {
  if (is_on()) {
    entry_->mark = std::move(mark);
  }
}

SavedPiece Ledger::write(std::string_view bytes, std::uint64_t number) {
  SavedPiece piece{.save = checkpoint_->state_.saves,
                   .ledger = entry_->id,
                   .rank = checkpoint_->cluster_.rank(),
                   .size = bytes.size(),
                   .checksum = checksum_of(bytes),
                   .number = number};
  {
    const std::scoped_lock lock(mutex_);
    if (!file_.is_open()) {
      file_ = checkpoint_->folder_.create(piece);
    }
    piece.offset = std::exchange(end_, end_ + piece.size);
  }
  checkpoint_->folder_.write(file_, piece, bytes);
  return piece;
}

void Ledger::put(std::string_view bytes, std::uint64_t number) {
  if (is_on()) {
    const SavedPiece piece = write(bytes, number);
    const std::scoped_lock lock(mutex_);
    detail::put(new_pieces_, piece);
  }
}

void Ledger::drop_pieces() {
  entry_->lists.clear();
  writes_anew_ = true;
}

void Ledger::list_new_pieces() {
  const CheckpointFolder& folder = checkpoint_->folder_;
  if (file_.is_open() && checkpoint_->cluster_.rank() != 0) {
    folder.sync(file_);
  }
  const auto write_list = [&](Bytes& pieces) {
    if (!pieces.empty()) {
      const SavedPiece own = write(std::exchange(pieces, {}), 0);
      detail::put(pieces, own);
      folder.sync(file_);
    }
  };
  const Bytes list =
      checkpoint_->cluster_.combine(std::exchange(new_pieces_, {}), append_later, write_list);
  if (!list.empty()) {
    entry_->lists.push_back(WireReader(list).get<SavedPiece>());
  }
  file_ = Descriptor();
  end_ = 0;
}

Bytes Ledger::read(const SavedPiece& piece) const {
  checkpoint_->heed_signal();
  return checkpoint_->folder_.read(piece);
}

std::vector<SavedPiece> Ledger::listed_in(const SavedPiece& list) const {
  const Bytes bytes = read(list);
  std::vector<SavedPiece> pieces;
  for (WireReader in(bytes); !in.done();) {
    pieces.push_back(in.get<SavedPiece>());
  }
  std::ranges::stable_sort(pieces, {}, &SavedPiece::number);
  return pieces;
}

std::vector<SavedPiece> Ledger::pieces() const {
  std::vector<SavedPiece> all;
  for (std::size_t i = 0; is_on() && i < entry_->lists.size(); ++i) {
    std::ranges::copy(listed_in(entry_->lists[i]), std::back_inserter(all));
  }
  return all;
}

// Among as many ranks as before, each gets its own, which its node may still have in memory.
void Ledger::restore(const Restore& use) const {
  for (std::size_t i = 0, turn = 0; is_on() && i < entry_->lists.size(); ++i) {
    const Cluster& cluster = checkpoint_->cluster_;
    std::vector<SavedPiece> pieces = listed_in(entry_->lists[i]);
    const bool is_as_before =
        std::ranges::max(pieces, {}, &SavedPiece::rank).rank + 1 == cluster.size();
    std::vector<SavedPiece> own;
    for (const SavedPiece& piece : pieces) {
      if ((is_as_before ? piece.rank : turn++ % cluster.size()) == cluster.rank()) {
        own.push_back(piece);
      }
    }
    checkpoint_->team_.for_each(own.size(), [&](std::size_t index, std::size_t thread) {
      const SavedPiece& piece = own[index];
      use({read(piece), std::make_shared<const std::string>(checkpoint_->folder_.path_of(piece)),
           piece.offset},
          thread);
    });
  }
}

void Ledger::replay(std::size_t bytes, const std::function<void(Pieces)>& use) {
  for (std::size_t i = 0; is_on() && i < entry_->lists.size(); ++i) {
    const Cluster& cluster = checkpoint_->cluster_;
    const std::vector<SavedPiece> pieces = listed_in(entry_->lists[i]);
    for (std::span rest(pieces); !rest.empty();) {
      std::span<const SavedPiece> own;
      for (std::size_t rank = 0; rank < cluster.size() && !rest.empty(); ++rank) {
        std::size_t count = 1;
        for (std::size_t taken = rest[0].size;
             count < rest.size() &&
             (taken < bytes || rest[count].number == rest[count - 1].number);) {
          taken += rest[count++].size;
        }
        own = rank == cluster.rank() ? rest.first(count) : own;
        rest = rest.subspan(count);
      }
      std::vector<Bytes> contents(own.size());
      checkpoint_->team_.for_each(
          own.size(), [&](std::size_t index, std::size_t) { contents[index] = read(own[index]); });
      Pieces joined;
      for (std::size_t index = 0; index < own.size(); ++index) {
        Bytes& all = joined[own[index].number];
        all.empty() ? all = std::move(contents[index]) : all += contents[index];
      }
      use(std::move(joined));
    }
  }
}

void Ledger::once(const std::function<void()>& work) {
  if (is_on() && entry_->is_done) {
    return;
  }
  work();
  if (is_on()) {
    std::erase_if(checkpoint_->state_.ledgers,
                  [this](const auto& each) { return each.first.starts_with(path_ + "/"); });
    entry_->is_done = true;
    checkpoint_->save();
  }
}

}  // namespace quern::detail
