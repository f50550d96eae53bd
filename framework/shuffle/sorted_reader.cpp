#include "shuffle/sorted_reader.h"

#include <utility>

namespace quern::detail {
namespace {

Runs& filled(Runs& runs, const BlockStore& store, std::vector<Block> blocks, std::size_t sharers) {
  runs.share_among(sharers);
  for (Block& block : blocks) {
    runs.add(0, store.get(std::exchange(block, {})));
  }
  return runs;
}

}  // namespace

SortedReader::SortedReader(Workspace& workspace, const BlockStore& store, std::vector<Block> blocks,
                           SortKeys keys, std::size_t sharers)
    : runs_(workspace, std::move(keys), 1),
      merge_(filled(runs_, store, std::move(blocks), sharers), alone_, one_thread_) {}

Batch SortedReader::next() {
  while (slices_left_ != 0 || merge_.next_round()) {
    slices_left_ = slices_left_ != 0 ? slices_left_ : merge_.slices();
    if (Batch rows = merge_.take_slice(merge_.slices() - slices_left_--); rows.rows() != 0) {
      return rows;
    }
  }
  return {};
}

}  // namespace quern::detail
