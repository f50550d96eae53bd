#include "shuffle/partitions.h"

#include <bit>

#include "columns/dictionary.h"
#include "columns/storage.h"

namespace quern::detail {
namespace {

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0xD6E8'FEB8'6659'FD93;
  return hash ^ hash >> 29;
}

// The rows of each of `count` partitions.
std::vector<RowList> deal_rows(const Batch& keys, std::size_t count) {
  std::vector<RowList> dealt(count);
  std::uint32_t row = 0;
  for (const std::uint64_t hash : hash_rows(keys)) {
    dealt[(mix(hash, 0) >> 32) * count >> 32].push_back(row++);
  }
  return dealt;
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

Partitions::Partitions(Workspace& workspace, Cluster& cluster, Team& team,
                       std::vector<std::size_t> keys, std::size_t count)
    : cluster_(cluster),
      team_(team),
      keys_(std::move(keys)),
      store_(workspace),
      held_(team.threads()),
      blocks_(count) {}

void Partitions::keep(std::size_t index, const Batch& rows) {
  Block block = store_.put(rows);
  const std::scoped_lock lock(mutex_);
  blocks_[index].push_back(std::move(block));
}

void Partitions::exchange() {
  std::vector<Bytes> outgoing(cluster_.size());
  std::vector<std::mutex> locks(cluster_.size());
  team_.for_each(held_.size(), [&](std::size_t thread, std::size_t) {
    if (const Batch rows = held_[thread].view(); rows.rows() != 0) {
      const std::vector<RowList> dealt =
          deal_rows(pick_columns(rows, keys_), cluster_.size() * count());
      for (std::size_t partition = 0; partition < dealt.size(); ++partition) {
        const std::size_t rank = partition / count();
        if (dealt[partition].empty()) {
          continue;
        }
        const Batch part = detail::take(rows, dealt[partition]);
        if (rank == cluster_.rank()) {
          keep(partition % count(), part);
        } else {
          const std::scoped_lock lock(locks[rank]);
          put(outgoing[rank], partition % count());
          put_batch(outgoing[rank], part);
        }
      }
    }
    held_[thread].clear();
  });
  std::vector<Bytes> incoming = cluster_.exchange(std::move(outgoing));
  team_.for_each(incoming.size(), [&](std::size_t rank, std::size_t) {
    const Bytes bytes = std::move(incoming[rank]);
    for (WireReader in(bytes); !in.done();) {
      const auto index = in.get<std::size_t>();
      keep(index, in.get_batch());
    }
  });
}

}  // namespace quern::detail
