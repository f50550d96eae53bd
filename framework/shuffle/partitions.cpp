#include "shuffle/partitions.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "columns/dictionary.h"
#include "columns/storage.h"

namespace quern::detail {
namespace {

using Entry = std::array<std::uint64_t, 2>;  // before a block: its partition and its rows
constexpr std::uint64_t no_partition = ~std::uint64_t{0};

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0xD6E8'FEB8'6659'FD93;
  return hash ^ hash >> 29;
}

}  // namespace

// -0 is 0, and a long text is its bytes and not its offset.
std::vector<std::uint64_t> hash_rows(const Batch& keys) {
  std::vector<std::uint64_t> hashes(keys.rows());
  const auto mix_each = [all = hashes.data(), rows = keys.rows()](auto mixed) {
#pragma GCC unroll 4
    for (std::size_t row = 0; row < rows; ++row) {
      all[row] = mixed(all[row], row);
    }
  };
  for (const ColumnPtr& column : keys.columns()) {
    const std::uint64_t* words = Storage::words(*column);
    const auto with_cell = [words](std::uint64_t hash, std::size_t row) {
      return mix(mix(hash, words[2 * row]), words[2 * row + 1]);
    };
    if (column->type() == Type::Float64) {
      mix_each([words](std::uint64_t hash, std::size_t row) {
        return mix(hash, words[row] == std::bit_cast<std::uint64_t>(-0.0) ? 0 : words[row]);
      });
    } else if (column->type() != Type::Text) {
      mix_each([words](std::uint64_t hash, std::size_t row) { return mix(hash, words[row]); });
    } else if (Storage::heap(*column).size() == 0) {
      mix_each(with_cell);
    } else {
      mix_each([&](std::uint64_t hash, std::size_t row) {
        return Storage::cells(*column)[row].is_inline() ? with_cell(hash, row)
                                                        : mix(hash, hash_text(column->text(row)));
      });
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
      outgoing_(cluster.size()),
      parts_(owners.size()) {}

void Partitions::keep(std::size_t partition, Block block, std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  parts_[partition].blocks.push_back(std::move(block));
  parts_[partition].rows.push_back(rows);
}

// A partition's rows travel as blocks, which the owner need not open. Where they are few, all such
// rows for one rank travel as a batch, which that rank deals again.
void Partitions::deal(const Batch& rows, RowList& bins) {
  constexpr std::size_t few_rows = batch_rows / 4;
  constexpr std::size_t block_rows = 8 * batch_rows;
  RowList counts(parts_.size());
  for (const std::uint32_t partition : bins) {
    ++counts[partition];
  }
  const std::size_t crowd = 3 * rows.rows() / parts_.size() + batch_rows / 2;
  const auto stays = [&](std::size_t partition) {
    return owners_[partition] == cluster_.rank() ||
           (holds_crowds_back_ && counts[partition] > crowd);
  };
  // The first bins are the ranks'.
  RowList sizes(cluster_.size());
  RowList bin_of(parts_.size());
  RowList binned;
  for (std::uint32_t partition = 0; partition < parts_.size(); ++partition) {
    if (counts[partition] != 0 && (stays(partition) || counts[partition] >= few_rows)) {
      bin_of[partition] = static_cast<std::uint32_t>(sizes.size());
      sizes.push_back(0);
      binned.push_back(partition);
    } else {
      bin_of[partition] = static_cast<std::uint32_t>(owners_[partition]);
    }
    sizes[bin_of[partition]] += counts[partition];
  }
  std::ranges::transform(bins, bins.begin(), [&](std::uint32_t part) { return bin_of[part]; });
  std::vector<Batch> scattered = scatter(rows, bins, sizes);
  for (std::size_t rank = 0; rank < cluster_.size(); ++rank) {
    if (const Batch own = std::exchange(scattered[rank], {}); own.rows() != 0) {
      Bytes parcel;
      put(parcel, no_partition);
      put_batch(parcel, own);
      outgoing_.add(rank, std::move(parcel));
    }
  }
  for (std::size_t bin = cluster_.size(); const std::size_t partition : binned) {
    const Batch own = std::exchange(scattered[bin++], {});
    for (std::size_t done = 0; done < own.rows(); done += block_rows) {
      const Batch some = slice(own, done, std::min(block_rows, own.rows() - done));
      if (stays(partition)) {
        keep(partition, store_.put(some), some.rows());
      } else {
        Bytes parcel;
        put(parcel, Entry{partition, some.rows()});
        BlockStore::save(some, parcel);
        outgoing_.add(owners_[partition], std::move(parcel));
      }
    }
  }
}

// As soon as they fill blocks, while they are still in the cache.
void Partitions::add(std::size_t thread, const Batch& batch) {
  auto& [rows, partitions] = held_[thread];
  const RowList own = dealer_(batch, parts_.size());
  partitions.insert(partitions.end(), own.begin(), own.end());
  rows.append(batch);
  if (partitions.size() >= (parts_.size() + 16) * batch_rows / 2) {
    deal_held(thread);
  }
}

void Partitions::deal_held(std::size_t thread) {
  auto& [rows, partitions] = held_[thread];
  if (!partitions.empty()) {
    deal(rows.view(), partitions);
  }
  rows.clear();
  partitions.clear();
}

void Partitions::exchange() {
  team_.for_each(held_.size(), [this](std::size_t thread, std::size_t) { deal_held(thread); });
  receive();
  arriving_.emplace(cluster_, outgoing_.take());
}

void Partitions::receive() {
  if (!arriving_) {
    return;
  }
  const std::vector<Bytes> incoming = arriving_->finish();
  arriving_.reset();
  const std::vector<std::string_view> parcels = Parcels::in(incoming);
  std::vector<BatchBuffer> mixed(team_.threads());
  team_.for_each(parcels.size(), [&](std::size_t i, std::size_t thread) {
    WireReader in(parcels[i]);
    if (const auto partition = in.get<std::uint64_t>(); partition == no_partition) {
      mixed[thread].append(in.get_batch());
    } else {
      const auto rows = in.get<std::uint64_t>();
      keep(partition, store_.adopt({parcels[i]}, in), rows);
    }
  });
  team_.for_each(mixed.size(), [&](std::size_t thread, std::size_t) {
    if (const Batch rows = mixed[thread].view(); rows.rows() != 0) {
      RowList partitions = dealer_(rows, parts_.size());
      deal(rows, partitions);  // They all stay.
    }
  });
}

void Partitions::put_entry(Bytes& out, std::size_t partition, std::size_t block) const {
  put(out, Entry{partition, parts_[partition].rows[block]});
  store_.save(parts_[partition].blocks[block], out);
}

void Partitions::adopt(const SavedBlocks& piece) {
  for (WireReader in(piece.bytes); !in.done();) {
    const auto [partition, rows] = in.get<Entry>();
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
    piece = cluster_.combine(std::move(piece), append_later);
    if (piece.empty()) {
      return;
    }
    adopt({is_own ? std::string_view() : piece});
  }
}

}  // namespace quern::detail
