#include "shuffle/runs.h"

#include <algorithm>
#include <iterator>

#include "shuffle/merge.h"
#include "shuffle/sort.h"

namespace quern::detail {

Runs::Runs(Workspace& workspace, SortKeys keys, std::size_t threads, std::uint64_t limit)
    : workspace_(workspace),
      keys_(std::move(keys)),
      limit_(limit),
      store_(workspace),
      buffers_(threads) {}

void Runs::add(std::size_t thread, const Batch& batch) {
  BatchBuffer& buffer = buffers_[thread];
  buffer.append(batch);
  if (buffer.view().bytes() >= workspace_.run_bytes) {
    add_run(buffer.view());
    buffer.clear();
  }
}

Run Runs::store_run(const Batch& batch, RowSpan order) {
  const std::size_t block_rows = workspace_.block_bytes * batch.rows() / (batch.bytes() + 1) + 1;
  Run run;
  RowList first_rows;
  for (std::size_t begin = 0; begin < order.size(); begin += block_rows) {
    run.blocks.push_back(
        store_.put(take(batch, order.subspan(begin, std::min(block_rows, order.size() - begin)))));
    first_rows.push_back(order[begin]);
  }
  run.first_keys = take(keys_only(batch, keys_), first_rows);
  return run;
}

void Runs::add_run(const Batch& batch) {
  if (batch.rows() == 0 || limit_ == 0) {
    return;
  }
  const RowList order = sort_rows(batch, keys_);
  Run run = store_run(batch, std::span(order).first(std::min<std::uint64_t>(order.size(), limit_)));
  const std::scoped_lock lock(mutex_);
  runs_.push_back(std::move(run));
}

Run Runs::merge_runs(std::vector<Run> runs, Team& team) {
  Cluster alone;
  Merge merge(*this, std::move(runs), alone, team);
  Run merged;
  BatchBuffer first_keys;
  while (merge.next_round()) {
    std::vector<Run> parts(merge.slices());
    team.for_each(parts.size(), [&](std::size_t index, std::size_t) {
      if (const Batch rows = merge.take_slice(index); rows.rows() != 0) {
        parts[index] = store_run(rows, all_rows(rows.rows()));
      }
    });
    for (Run& part : parts) {
      if (!part.blocks.empty()) {
        std::ranges::move(part.blocks, std::back_inserter(merged.blocks));
        first_keys.append(part.first_keys);
      }
    }
  }
  merged.first_keys = first_keys.view();
  return merged;
}

void Runs::flush(Team& team) {
  team.for_each(buffers_.size(), [this](std::size_t index, std::size_t) {
    add_run(buffers_[index].view());
    buffers_[index].clear();
  });
}

std::vector<Run> Runs::finish(Team& team) {
  flush(team);
  buffers_.clear();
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
