#include "table/parts/drafts.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "columns/rows.h"
#include "common/row_grouper.h"
#include "exec/engine.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

std::uint64_t table_row_bytes(const TableDefinition& definition) {
  return row_bytes(definition.whole_schema(), std::vector<bool>(definition.width(), true));
}

/// For a table with no order and no partitions.
class PlainDrafter final : public Drafter {
 public:
  PlainDrafter(Engine& engine, std::size_t columns, std::uint64_t usual_rows)
      : columns_(columns), grouper_(engine, {usual_rows, usual_rows * 3 / 8 + 1}) {
    grouper_.start(columns_);
  }

  void add(const Task& task, const Batch& batch) override {
    grouper_.add(task, columns_of(batch, 0, columns_));
  }

  std::vector<Draft> end_round(bool all) override {
    std::vector<Draft> drafts;
    for (RowGrouper::Group& group : grouper_.end_round(all)) {
      Draft& draft = drafts.emplace_back(Draft{Batch(1), group.number, std::move(group.pieces)});
      for (const Batch& piece : draft.pieces) {
        draft.rows += piece.rows();
      }
    }
    return drafts;
  }

 private:
  std::size_t columns_;
  RowGrouper grouper_;
};

/// A round of the sort gives each rank consecutive rows, which become files. A lone rank's rounds
/// follow each other, so they can be small, and it waits for a file's worth for each thread.
class SortedDrafter final : public Drafter {
 public:
  SortedDrafter(Engine& engine, const TableDefinition& definition)
      : definition_(definition),
        levels_(leading_keys(definition.levels.size())),
        usual_rows_(rows_per_file(engine, definition)),
        least_rows_(engine.ranks() == 1 ? usual_rows_ * engine.most_threads() * 7 / 8 : 0),
        most_bytes_(room_for_files(engine)) {}

  void add(const Task& task, const Batch& batch) override {
    const std::scoped_lock lock(mutex_);
    held_[task.split].push_back(batch);
    held_rows_ += batch.rows();
    held_bytes_ += batch.bytes();
  }

  std::vector<Draft> end_round(bool all) override {
    std::vector<Draft> drafts;
    if (all || held_rows_ >= least_rows_ || held_bytes_ >= most_bytes_) {
      held_rows_ = held_bytes_ = 0;
      for (const Draft& partition : by_partition()) {
        cut_into_files(partition, drafts);
      }
    }
    return drafts;
  }

 private:
  std::vector<Draft> by_partition() {
    std::vector<Draft> drafts;
    for (const auto& [split, batches] : std::exchange(held_, {})) {
      for (const Batch& batch : batches) {
        const Batch keys = columns_of(batch, definition_.level_column(0), levels_.size());
        const RowList starts = compare_rows(keys, 0, keys, keys.rows() - 1, levels_) == 0
                                   ? RowList{0}
                                   : key_starts(keys, levels_);
        for (std::size_t i = 0; i < starts.size(); ++i) {
          if (drafts.empty() || compare_rows(drafts.back().key, 0, keys, starts[i], levels_) != 0) {
            drafts.push_back({slice(keys, starts[i], 1), split});
          }
          const std::size_t count =
              (i + 1 < starts.size() ? starts[i + 1] : batch.rows()) - starts[i];
          drafts.back().pieces.push_back(
              slice(columns_of(batch, 0, definition_.row_column()), starts[i], count));
          drafts.back().rows += count;
        }
      }
    }
    return drafts;
  }

  void cut_into_files(const Draft& partition, std::vector<Draft>& drafts) const {
    const std::uint64_t files = (partition.rows + usual_rows_ / 2) / usual_rows_;
    const std::uint64_t share = partition.rows / std::max<std::uint64_t>(files, 1) + 1;
    drafts.push_back({partition.key, partition.start});
    for (const Batch& piece : partition.pieces) {
      if (drafts.back().rows >= share) {
        drafts.push_back({partition.key, partition.start});
      }
      drafts.back().pieces.push_back(piece);
      drafts.back().rows += piece.rows();
    }
  }

  const TableDefinition& definition_;
  SortKeys levels_;
  std::uint64_t usual_rows_;
  std::uint64_t least_rows_;
  std::uint64_t most_bytes_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::vector<Batch>> held_;  // by split
  std::uint64_t held_rows_ = 0;
  std::uint64_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Drafter> make_drafter(Engine& engine, const TableDefinition& definition,
                                      Intake& intake) {
  if (!intake.sorted_by) {
    return std::make_unique<PlainDrafter>(engine, definition.row_column(),
                                          rows_per_file(engine, definition));
  }
  if (engine.ranks() > 1) {
    intake.round_bytes =
        rows_per_file(engine, definition) * table_row_bytes(definition) * engine.most_threads();
  }
  return std::make_unique<SortedDrafter>(engine, definition);
}

std::uint64_t rows_per_file(Engine& engine, const TableDefinition& definition) {
  constexpr std::uint64_t most_rows = 1 << 20;
  return std::min(room_for_files(engine) / engine.most_threads() / table_row_bytes(definition) + 1,
                  most_rows);
}

// Between ranks they are also held as they are loaded, sent and received.
std::uint64_t room_for_files(Engine& engine) {
  constexpr std::uint64_t most_of_a_file = 256 << 20;
  return std::min<std::uint64_t>(
      engine.settings().memory / (engine.cluster().size() == 1 ? 12 : 24),
      most_of_a_file * engine.most_threads());
}

}  // namespace quern::detail
