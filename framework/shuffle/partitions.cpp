#include "shuffle/partitions.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <utility>

#include "columns/dictionary.h"
#include "columns/storage.h"

namespace quern::detail {
namespace {

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0xD6E8'FEB8'6659'FD93;
  return hash ^ hash >> 29;
}

}  // namespace

// -0 is 0, and a long text is its bytes and not its offset.
std::vector<std::uint64_t> hash_rows(const Batch& keys) {
  std::vector<std::uint64_t> hashes(keys.rows());
  for (const ColumnPtr& column : keys.columns()) {
    const std::uint64_t* words = Storage::words(*column);
    const std::uint64_t minus_zero =
        column->type() == Type::Float64 ? std::bit_cast<std::uint64_t>(-0.0) : 0;
    if (column->type() != Type::Text) {
      std::transform(hashes.begin(), hashes.end(), words, hashes.begin(),
                     [&](std::uint64_t hash, std::uint64_t word) {
                       return mix(hash, word == minus_zero ? 0 : word);
                     });
      continue;
    }
    const auto* cells = &Storage::cells(*column)[0];
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      hashes[row] = cells[row].is_inline()
                        ? mix(mix(hashes[row], words[2 * row]), words[2 * row + 1])
                        : mix(hashes[row], hash_text(column->text(row)));
    }
  }
  return hashes;
}

Dealer by_hash(std::vector<std::size_t> keys) {
  return [keys = std::move(keys)](const Batch& rows, std::size_t count) {
    RowList partitions(rows.rows());
    std::ranges::transform(hash_rows(pick_columns(rows, keys)), partitions.begin(),
                           [count](std::uint64_t hash) {
                             return static_cast<std::uint32_t>((mix(hash, 0) >> 32) * count >> 32);
                           });
    return partitions;
  };
}

Partitions::Partitions(Workspace& workspace, Cluster& cluster, Team& team, Dealer dealer,
                       std::span<const std::size_t> owners)
    : cluster_(cluster),
      team_(team),
      dealer_(std::move(dealer)),
      owners_(owners),
      round_bytes_(workspace.round_bytes),
      store_(workspace),
      held_(team.threads()),
      parts_(owners.size()) {}

void Partitions::keep(std::size_t partition, Block block, std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  parts_[partition].blocks.push_back(std::move(block));
  parts_[partition].rows.push_back(rows);
}

// A parcel is a batch, and the partitions that its rows are of, each with their number.
void Partitions::deal(const Batch& rows, const std::function<void(std::size_t, Bytes)>& send) {
  const RowList partitions = dealer_(rows, parts_.size());
  RowList ends(parts_.size() + 1);
  for (const std::uint32_t partition : partitions) {
    ++ends[partition + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  RowList order(rows.rows());
  for (std::uint32_t row = 0; row < order.size(); ++row) {
    order[ends[partitions[row]]++] = row;
  }
  std::vector<std::pair<RowList, Bytes>> parcels(cluster_.size());
  const auto close = [&](std::size_t rank) {
    const auto [taken, counts] = std::exchange(parcels[rank], {});
    Bytes parcel;
    put_batch(parcel, detail::take(rows, taken));
    send(rank, parcel + counts);
  };
  const std::size_t crowd = 3 * rows.rows() / parts_.size() + batch_rows / 2;
  for (std::uint32_t partition = 0, begin = 0; begin < order.size(); begin = ends[partition++]) {
    const RowSpan own = RowSpan(order).subspan(begin, ends[partition] - begin);
    const std::size_t rank = owners_[partition];
    if (own.empty()) {
      continue;
    }
    if (rank == cluster_.rank() || (holds_crowds_back_ && own.size() > crowd)) {
      for (std::size_t done = 0; done < own.size(); done += 8 * batch_rows) {
        const RowSpan some = own.subspan(done, std::min(8 * batch_rows, own.size() - done));
        keep(partition, store_.put(detail::take(rows, some)), some.size());
      }
      continue;
    }
    auto& [taken, counts] = parcels[rank];
    taken.insert(taken.end(), own.begin(), own.end());
    put(counts, std::array{partition, static_cast<std::uint32_t>(own.size())});
    if (taken.size() >= batch_rows / 2) {
      close(rank);
    }
  }
  for (std::size_t rank = 0; rank < parcels.size(); ++rank) {
    if (!parcels[rank].first.empty()) {
      close(rank);
    }
  }
}

void Partitions::exchange() {
  std::vector<Bytes> outgoing(cluster_.size());
  std::vector<std::mutex> locks(cluster_.size());
  team_.for_each(held_.size(), [&](std::size_t thread, std::size_t) {
    if (const Batch rows = held_[thread].view(); rows.rows() != 0) {
      deal(rows, [&](std::size_t rank, const Bytes& parcel) {
        const std::scoped_lock lock(locks[rank]);
        put_text(outgoing[rank], parcel);
      });
    }
    held_[thread].clear();
  });
  receive();
  arriving_.emplace(cluster_, std::move(outgoing));
}

// Small pieces of one partition become one block.
void Partitions::receive() {
  if (!arriving_) {
    return;
  }
  const std::vector<Bytes> incoming = arriving_->finish();
  arriving_.reset();
  std::vector<std::string_view> parcels;
  for (const Bytes& theirs : incoming) {
    for (WireReader in(theirs); !in.done();) {
      parcels.push_back(in.get_text());
    }
  }
  std::map<std::size_t, std::vector<Piece>> small;
  team_.for_each(parcels.size(), [&](std::size_t i, std::size_t) {
    WireReader in(parcels[i]);
    const Batch rows = in.get_batch();
    for (std::size_t begin = 0; !in.done();) {
      const auto [partition, count] = in.get<std::array<std::uint32_t, 2>>();
      if (count >= batch_rows / 2) {
        keep(partition, store_.put(slice(rows, begin, count)), count);
      } else {
        const std::scoped_lock lock(mutex_);
        small[partition].push_back({rows, begin, count});
      }
      begin += count;
    }
  });
  const std::vector<std::pair<std::size_t, std::vector<Piece>>> all(
      std::move_iterator(small.begin()), std::move_iterator(small.end()));
  team_.for_each(all.size(), [&](std::size_t i, std::size_t) {
    const Batch rows = concat(all[i].second);
    keep(all[i].first, store_.put(rows), rows.rows());
  });
}

void Partitions::put_entry(Bytes& out, std::size_t partition, std::size_t block) const {
  put(out, std::array<std::uint64_t, 2>{partition, parts_[partition].rows[block]});
  store_.save(parts_[partition].blocks[block], out);
}

void Partitions::adopt(const SavedBlocks& piece) {
  for (WireReader in(piece.bytes); !in.done();) {
    const auto [partition, rows] = in.get<std::array<std::uint64_t, 2>>();
    keep(partition, store_.adopt(piece, in), rows);
    const std::scoped_lock lock(mutex_);
    ++parts_[partition].saved;
  }
}

void Partitions::save(const std::function<void(std::string_view)>& put) {
  receive();
  team_.for_each(team_.threads(), [&](std::size_t first, std::size_t) {
    Bytes piece;
    for (std::size_t partition = first; partition < parts_.size(); partition += team_.threads()) {
      for (Part& part = parts_[partition]; part.saved < part.blocks.size(); ++part.saved) {
        put_entry(piece, partition, part.saved);
        if (piece.size() >= round_bytes_ / team_.threads()) {
          put(piece);
          piece.clear();
        }
      }
    }
    if (!piece.empty()) {
      put(piece);
    }
  });
}

std::vector<std::uint64_t> Partitions::sizes() {
  receive();
  Bytes own;
  for (const Part& part : parts_) {
    put(own, std::reduce(part.rows.begin(), part.rows.end()));
  }
  const Bytes all = cluster_.combine(std::move(own), add_words);
  std::vector<std::uint64_t> rows(parts_.size());
  std::memcpy(rows.data(), all.data(), all.size());
  return rows;
}

// Each rank sends an owner only its part of a round, as all may have strays for the same one.
void Partitions::settle(const std::vector<bool>& stay) {
  receive();
  for (bool has_strays = true; has_strays;) {
    std::vector<Bytes> outgoing(cluster_.size());
    bool has_own = false;
    for (std::size_t partition = 0; partition < parts_.size(); ++partition) {
      Part& part = parts_[partition];
      if (stay[partition] || owners_[partition] == cluster_.rank()) {
        continue;
      }
      for (Bytes& out = outgoing[owners_[partition]];
           !part.blocks.empty() && out.size() <= round_bytes_ / cluster_.size();) {
        put_entry(out, partition, part.blocks.size() - 1);
        part.blocks.pop_back();
        part.rows.pop_back();
      }
      has_own = has_own || !part.blocks.empty();
    }
    for (const Bytes& theirs : cluster_.exchange(std::move(outgoing))) {
      adopt({theirs});
    }
    has_strays = cluster_.max(has_own ? 1 : 0) != 0;
  }
}

void Partitions::share(std::size_t partition) {
  const bool is_own = owners_[partition] == cluster_.rank();
  for (std::size_t next = 0;;) {
    Bytes piece;
    while (is_own && next < parts_[partition].blocks.size() && piece.size() <= round_bytes_) {
      put_entry(piece, partition, next++);
    }
    piece = cluster_.combine(std::move(piece),
                             [](Bytes& all, std::string_view later) { all += later; });
    if (piece.empty()) {
      return;
    }
    adopt({is_own ? std::string_view() : piece});
  }
}

}  // namespace quern::detail
