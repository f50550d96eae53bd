#include "shuffle/runs.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "shuffle/merge.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

/// Tells how many rows fill a block. A row that is longer than a block has one to itself, so that
/// a merge need not hold it before its turn.
class BlockCutter {
 public:
  BlockCutter(const Batch& batch, std::size_t block_bytes) : block_bytes_(block_bytes) {
    std::size_t fixed_bytes = batch.bytes();
    for (const ColumnPtr& column : batch.columns()) {
      if (column && Storage::heap(*column).size() != 0) {
        fixed_bytes -= Storage::heap(*column).size();
        texts_.push_back(Storage::cells(*column));
      }
    }
    row_bytes_ = std::max<std::size_t>(fixed_bytes / batch.rows(), 1);
  }

  std::size_t count_in_first(RowSpan rows) const {
    if (texts_.empty()) {
      const std::size_t usual = block_bytes_ / row_bytes_ + 1;
      return rows.size() <= usual + usual / 2 ? rows.size() : usual;  // which leaves no crumb
    }
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < rows.size(); ++count) {
      bytes += row_bytes_;
      for (const TextCell* cells : texts_) {
        bytes += cells[rows[count]].is_inline() ? 0 : cells[rows[count]].size;
      }
      if (bytes > block_bytes_) {
        break;
      }
    }
    return std::max<std::size_t>(count, 1);
  }

 private:
  std::size_t block_bytes_;
  std::size_t row_bytes_ = 1;  // but for long texts
  std::vector<const TextCell*> texts_;
};

}  // namespace

Runs::Runs(Workspace& workspace, SortKeys keys, std::size_t threads, std::uint64_t limit)
    : workspace_(workspace),
      keys_(std::move(keys)),
      limit_(limit),
      store_(workspace),
      lanes_(threads) {}

void Runs::add(std::size_t thread, const Batch& batch) {
  Lane& lane = lanes_[thread];
  if (batch.rows() == 1 && batch.bytes() >= workspace_.run_bytes) {
    add_run(batch);  // The buffer would grow to hold a copy, and keep that size.
    return;
  }
  if (lane.is_open() && lane.buffer.view().rows() == 0 &&
      2 * batch.bytes() >= workspace_.block_bytes && store_rows(lane, batch, false)) {
    return;
  }
  lane.buffer.append(batch);
  const std::size_t bytes = lane.buffer.view().bytes();
  if (bytes >= (lane.is_open() ? workspace_.block_bytes : run_bytes_) &&
      store_rows(lane, lane.buffer.view(), bytes >= run_bytes_)) {
    lane.buffer.clear();
  }
}

// Unless it must, it stores only rows that go on with the open run. Returns whether it did.
bool Runs::store_rows(Lane& lane, const Batch& rows, bool must) {
  if (rows.rows() == 0) {
    return true;
  }
  const RowList order = sort_rows(rows, keys_);
  const bool is_in_order = std::ranges::is_sorted(order);
  if (!is_in_order || (lane.is_open() && compare_rows(lane.last_key, 0, rows, 0, keys_) > 0)) {
    close_run(lane);
    if (!must) {
      return false;
    }
  }
  extend(lane.open, rows, order);
  if (is_in_order) {
    lane.last_key = take(keys_only(rows, keys_), RowSpan(order).last(1));
  } else {
    close_run(lane);
  }
  return true;
}

void Runs::close_run(Lane& lane) {
  add_run(std::exchange(lane.open, {}));
  lane.last_key = {};
}

// Rows past the limit are left out.
void Runs::extend(Run& run, const Batch& batch, RowSpan order) {
  order = order.first(std::min<std::uint64_t>(order.size(), limit_ - run.rows));
  if (order.empty()) {
    return;
  }
  run.rows += order.size();
  const BlockCutter cutter(batch, workspace_.block_bytes);
  std::vector<Block> blocks;
  RowList first_rows;
  while (!order.empty()) {
    const RowSpan rows = order.first(cutter.count_in_first(order));
    const bool is_whole = rows.size() == batch.rows() && std::ranges::is_sorted(rows);
    blocks.push_back(store_.put(is_whole ? batch : take(batch, rows)));
    stored_bytes_ += blocks.back().bytes;
    first_rows.push_back(rows.front());
    order = order.subspan(rows.size());
  }
  FirstKeys first_keys;
  first_keys.add(batch, first_rows, blocks, keys_, store_);
  run.first_keys.append(std::move(first_keys));
  std::ranges::move(blocks, std::back_inserter(run.blocks));
}

void Runs::extend(Run& run, const Batch& sorted) { extend(run, sorted, all_rows(sorted.rows())); }

void Runs::add_run(Run run) {
  if (!run.blocks.empty()) {
    const std::scoped_lock lock(mutex_);
    runs_.push_back(std::move(run));
  }
}

void Runs::add_run(const Batch& batch) {
  if (batch.rows() != 0 && limit_ != 0) {
    Run run;
    extend(run, batch, sort_rows(batch, keys_));
    add_run(std::move(run));
  }
}

std::uint64_t Runs::bytes() const {
  std::uint64_t bytes = stored_bytes_;
  for (const Lane& lane : lanes_) {
    bytes += lane.buffer.view().bytes();
  }
  return bytes;
}

std::size_t Runs::depth(std::size_t latest) const {
  if (runs_.empty()) {
    return 0;
  }
  const Batch middle = runs_.back().first_keys.key(runs_.back().blocks.size() / 2, keys_, store_);
  const auto compare = [&](const Run& run, std::size_t block) {
    return compare_rows(run.first_keys.key(block, keys_, store_), 0, middle, 0, keys_);
  };
  const std::span recent = std::span(runs_).last(std::min(latest, runs_.size()));
  return static_cast<std::size_t>(std::ranges::count_if(recent, [&](const Run& run) {
    return compare(run, 0) < 0 && compare(run, run.blocks.size() - 1) > 0;
  }));
}

Bytes Runs::save(const Run& run) const {
  Bytes saved;
  put(saved, run.rows);
  run.first_keys.save(store_, saved);
  for (const Block& block : run.blocks) {
    store_.save(block, saved);
  }
  return saved;
}

void Runs::adopt(const SavedBlocks& saved) {
  WireReader in(saved.bytes);
  Run run;
  run.rows = in.get<std::uint64_t>();
  run.first_keys.adopt(store_, saved, in);
  while (!in.done()) {
    run.blocks.push_back(store_.adopt(saved, in));
  }
  add_run(std::move(run));
}

Run Runs::merge_runs(std::vector<Run> runs, Team& team) {
  Cluster alone;
  Merge merge(*this, std::move(runs), alone, team);
  Run merged;
  while (merge.next_round()) {
    std::vector<Run> parts(merge.slices());
    team.for_each(parts.size(), [&](std::size_t index, std::size_t) {
      if (const Batch rows = merge.take_slice(index); rows.rows() != 0) {
        extend(parts[index], rows);
      }
    });
    for (Run& part : parts) {
      std::ranges::move(part.blocks, std::back_inserter(merged.blocks));
      merged.first_keys.append(std::move(part.first_keys));
    }
  }
  return merged;
}

void Runs::flush(Team& team) {
  team.for_each(lanes_.size(), [this](std::size_t index, std::size_t) {
    Lane& lane = lanes_[index];
    store_rows(lane, lane.buffer.view(), true);
    lane.buffer.clear();
    close_run(lane);
  });
}

std::vector<Run> Runs::finish(Team& team) {
  flush(team);
  lanes_.clear();
  const std::size_t fan_in = std::max<std::size_t>(workspace_.fan_in / sharers_, 8);
  while (store_.has_spilled() && runs_.size() > fan_in) {
    const auto count = static_cast<std::ptrdiff_t>(std::min(fan_in, runs_.size() - fan_in + 1));
    std::vector<Run> oldest(std::move_iterator(runs_.begin()),
                            std::move_iterator(runs_.begin() + count));
    runs_.erase(runs_.begin(), runs_.begin() + count);
    runs_.push_back(merge_runs(std::move(oldest), team));
  }
  return std::move(runs_);
}

}  // namespace quern::detail
