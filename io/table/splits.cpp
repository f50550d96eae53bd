// Chunks that overlap are cut by key: a cut lies just before the first row of some chunk. Rows
// with equal keys are in the order of their chunks, so there is a cut even among those. A split
// reads every chunk that reaches into it, and a chunk that spans a cut is read on both sides.

#include "table/splits.h"

#include <algorithm>

#include "exec/engine.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

class ChunkRows final : public LazyRows {
 public:
  ChunkRows(std::shared_ptr<OpenPart> part, std::size_t chunk)
      : part_(std::move(part)), chunk_(chunk), rows_(part_->rows_in(chunk)) {}

  std::size_t size() const override { return rows_.size(); }

  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& /*faults*/) const override {
    if (!rows.empty() && rows.back() - rows.front() + 1 == rows.size()) {
      return share(part_->read(column, chunk_, std::span(rows_).subspan(rows.front(), rows.size()),
                               inflated_));
    }
    RowList places(rows.size());
    std::ranges::transform(rows, places.begin(), [this](std::uint32_t row) { return rows_[row]; });
    return share(part_->read(column, chunk_, places, inflated_));
  }

  Batch read(const std::vector<bool>& wanted, std::size_t begin, std::size_t count) const {
    Batch rows(count);
    for (std::size_t column = 0; column < wanted.size(); ++column) {
      rows.add(wanted[column]
                   ? share(part_->read(column, chunk_, std::span(rows_).subspan(begin, count),
                                       inflated_))
                   : nullptr);
    }
    return rows;
  }

  void keep(std::size_t begin, std::size_t end) {
    rows_.resize(end);
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(begin));
  }

 private:
  std::shared_ptr<OpenPart> part_;
  std::size_t chunk_;
  RowList rows_;
  mutable PartFile::Inflated inflated_;
};

class TableSplits final : public Splits {
 public:
  TableSplits(std::unique_ptr<OpenParts> parts, ChunkList list, std::uint64_t split_rows)
      : parts_(std::move(parts)),
        table_(parts_->table()),
        list_(std::move(list)),
        split_rows_(split_rows),
        is_by_value_(parts_->request().is_split_by_key),
        order_(table_.definition().row_order()),
        keys_(order_.begin(), is_by_value_ ? order_.begin() + 1 : order_.end()) {
    const RowList all = all_rows(list_.chunks.size());
    if (is_by_value_) {
      cut_by_key(all);
    } else {
      for_each_partition(all, [this](RowSpan chunks) {
        list_.merges[partition_of(chunks[0])] ? cut_by_key(chunks) : cut_in_turn(chunks);
      });
    }
    own_shape() = {.count = splits_.size(), .size = split_rows_, .per_thread = splits_per_thread()};
  }

  std::uint64_t read(std::uint64_t index, LazyScan& scan) const override {
    const Stretch& split = splits_[index];
    for_each_partition(split.chunks, [&](RowSpan chunks) {
      if (list_.merges[partition_of(chunks[0])] &&
          !part_of(chunks.front()).shares_layer(part_of(chunks.back()))) {
        const Batch rows = merged(split, chunks);
        scan.emit_unplaced(ReadyRows(rows));
        return;
      }
      for (const std::uint32_t chunk : chunks) {
        scan.emit_unplaced(rows_of(split, chunk));
      }
    });
    return parts_->take_bytes_read();
  }

 private:
  struct Stretch {
    RowList chunks = {};
    std::uint64_t rows = 0;
    bool is_by_key = false;
    /// The chunks that the cuts lie before.
    std::optional<std::uint32_t> start = {};
    std::optional<std::uint32_t> end = {};
  };

  std::uint64_t splits_per_thread() const {
    const ScanRequest& request = parts_->request();
    if (!request.are_rounds_held || request.limit != no_limit) {
      return request.are_rounds_held ? 1 : 32;
    }
    const std::uint64_t rows =
        splits_.empty() ? 0 : std::ranges::max_element(splits_, {}, &Stretch::rows)->rows;
    const std::uint64_t room = request.host.settings().memory / 16 / request.host.most_threads();
    return std::clamp<std::uint64_t>(
        room / (rows * row_bytes(table_.whole_schema, request.columns) + 1), 1, 8);
  }

  std::size_t partition_of(std::uint32_t chunk) const {
    return table_.parts[list_.chunks[chunk].part].partition;
  }
  const Part& part_of(std::uint32_t chunk) const {
    return *table_.parts[list_.chunks[chunk].part].part;
  }

  void for_each_partition(RowSpan chunks, const std::function<void(RowSpan)>& work) const {
    for (std::size_t begin = 0, end = 0; begin < chunks.size(); begin = end) {
      while (end < chunks.size() && partition_of(chunks[end]) == partition_of(chunks[begin])) {
        ++end;
      }
      work(chunks.subspan(begin, end - begin));
    }
  }

  // Whether a row of `chunk`, with those keys, comes before a cut.
  bool is_before(const Batch& keys, std::size_t row, std::uint32_t chunk, std::uint32_t cut) const {
    const int order = compare_rows(keys, row, list_.first, list_.chunks[cut].keys, keys_);
    return order < 0 || (order == 0 && !is_by_value_ && chunk < cut);
  }

  void add(std::uint32_t chunk) {
    splits_.back().chunks.push_back(chunk);
    splits_.back().rows += list_.chunks[chunk].rows;
  }

  void cut_in_turn(RowSpan chunks) {
    for (const std::uint32_t chunk : chunks) {
      if (splits_.empty() || splits_.back().is_by_key || splits_.back().rows >= split_rows_) {
        splits_.emplace_back();
      }
      add(chunk);
    }
  }

  // A split grows until most of what it reads is not read by the one before as well.
  void cut_by_key(RowSpan chunks) {
    constexpr std::uint64_t fresh_per_shared = 3;
    if (chunks.empty()) {
      return;
    }
    const RowList order =
        sort_rows(slice(list_.first, list_.chunks[chunks[0]].keys, chunks.size()), keys_);
    splits_.push_back({.is_by_key = true});
    std::uint64_t shared_rows = 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      const std::uint32_t next = chunks[order[i]];
      const std::uint32_t previous = chunks[order[i == 0 ? 0 : i - 1]];
      if (splits_.back().rows >=
              shared_rows + std::max(split_rows_, fresh_per_shared * shared_rows) &&
          is_before(list_.first, list_.chunks[previous].keys, previous, next)) {
        start_split_at(next);
        shared_rows = splits_.back().rows;
      }
      add(next);
    }
    std::ranges::sort(splits_.back().chunks);
  }

  void start_split_at(std::uint32_t cut) {
    splits_.back().end = cut;
    std::ranges::sort(splits_.back().chunks);
    const RowList earlier = splits_.back().chunks;
    splits_.push_back({.is_by_key = true, .start = cut});
    for (const std::uint32_t chunk : earlier) {
      if (!is_before(list_.last, list_.chunks[chunk].keys, chunk, cut)) {
        add(chunk);
      }
    }
  }

  std::vector<bool> with_keys(std::vector<bool> columns, const SortKeys& keys) const {
    columns.resize(table_.whole_schema.size());
    for (const SortKey& key : keys) {
      columns[key.column] = true;
    }
    return columns;
  }

  ChunkRows rows_of(const Stretch& split, std::uint32_t chunk) const {
    const ChunkList::Chunk& entry = list_.chunks[chunk];
    ChunkRows rows(parts_->open(entry.part), entry.number);
    const auto rows_before = [&](std::uint32_t cut) {
      const std::vector<bool> wanted = with_keys({}, keys_);
      const RowList all = all_rows(rows.size());
      return static_cast<std::size_t>(
          std::ranges::partition_point(all,
                                       [&](std::uint32_t row) {
                                         return is_before(rows.read(wanted, row, 1), 0, chunk, cut);
                                       }) -
          all.begin());
    };
    const bool starts_before =
        split.start && is_before(list_.first, entry.keys, chunk, *split.start);
    const bool ends_after = split.end && !is_before(list_.last, entry.keys, chunk, *split.end);
    rows.keep(starts_before ? rows_before(*split.start) : 0,
              ends_after ? rows_before(*split.end) : rows.size());
    return rows;
  }

  Batch merged(const Stretch& split, RowSpan chunks) const {
    const std::vector<bool> wanted = with_keys(parts_->request().columns, order_);
    BatchBuffer all;
    for (const std::uint32_t chunk : chunks) {
      const ChunkRows rows = rows_of(split, chunk);
      all.append(rows.read(wanted, 0, rows.size()));
    }
    return sorted(all.view(), order_);
  }

  std::unique_ptr<OpenParts> parts_;
  const Snapshot& table_;
  ChunkList list_;
  std::uint64_t split_rows_;
  bool is_by_value_;
  SortKeys order_;
  SortKeys keys_;  // that cuts go by
  std::vector<Stretch> splits_;
};

}  // namespace

std::unique_ptr<Splits> cut_splits(std::unique_ptr<OpenParts> parts, ChunkList list,
                                   std::uint64_t split_rows) {
  return std::make_unique<TableSplits>(std::move(parts), std::move(list), split_rows);
}

}  // namespace quern::detail
