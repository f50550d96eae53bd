#include "shuffle/first_keys.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "shuffle/sort.h"

namespace quern::detail {
namespace {

constexpr std::size_t start_bytes = 256;

Column starts_of(const Column& column, RowSpan rows) {
  if (Storage::heap(column).size() == 0) {
    return take(column, rows);
  }
  Column starts(Type::Text);
  for (const std::uint32_t row : rows) {
    column.is_null(row) ? starts.append_null()
                        : starts.append_text(column.text(row).substr(0, start_bytes));
  }
  return starts;
}

bool is_long(const Batch& batch, std::size_t row, const SortKey& key) {
  const Column& column = batch[key.column];
  return column.type() == Type::Text && column.text(row).size() >= start_bytes;
}

// As `compare_rows`, or nothing if that depends on what follows the starts.
std::optional<int> compare_starts(const Batch& starts, std::size_t a, std::size_t b,
                                  const SortKeys& keys) {
  for (const SortKey& key : keys) {
    if (const int order = compare_rows(starts, a, starts, b, {&key, 1}); order != 0) {
      return order;
    }
    if (is_long(starts, a, key)) {
      return std::nullopt;
    }
  }
  return 0;
}

}  // namespace

void FirstKeys::add(const Batch& batch, RowSpan first_rows, std::span<const Block> blocks,
                    const SortKeys& keys, BlockStore& store) {
  const Batch all_keys = keys_only(batch, keys);
  Batch starts(first_rows.size());
  for (const ColumnPtr& column : all_keys.columns()) {
    starts.add(column ? share(starts_of(*column, first_rows)) : nullptr);
  }
  starts_.append(starts);
  for (std::size_t i = 0; i < first_rows.size(); ++i) {
    std::size_t long_bytes = 0;
    for (const SortKey& key : keys) {
      long_bytes += is_long(starts, i, key) ? batch[key.column].text(first_rows[i]).size() : 0;
    }
    std::optional<Block>& stored = long_keys_.emplace_back();
    if (long_bytes != 0) {  // A block that is mostly its key is not stored twice.
      stored = 2 * long_bytes > blocks[i].bytes ? blocks[i]
                                                : store.put(slice(all_keys, first_rows[i], 1));
    }
  }
}

void FirstKeys::append(FirstKeys other) {
  if (!other.long_keys_.empty()) {
    starts_.append(other.starts_.view());
    std::ranges::move(other.long_keys_, std::back_inserter(long_keys_));
  }
}

void FirstKeys::save(const BlockStore& store, Bytes& out) const {
  put_batch(out, starts_.view());
  for (const std::optional<Block>& stored : long_keys_) {
    put(out, stored.has_value());
    if (stored) {
      store.save(*stored, out);
    }
  }
}

void FirstKeys::adopt(BlockStore& store, const SavedBlocks& saved, WireReader& in) {
  const Batch starts = in.get_batch();
  starts_.append(starts);
  for (std::size_t i = 0; i < starts.rows(); ++i) {
    long_keys_.push_back(in.get<bool>() ? std::optional(store.adopt(saved, in)) : std::nullopt);
  }
}

RowList FirstKeys::order(const SortKeys& keys, const BlockStore& store) const {
  const Batch starts = starts_.view();
  if (std::ranges::none_of(long_keys_, [](const auto& stored) { return stored.has_value(); })) {
    return sort_rows(starts, keys);
  }
  // A merge sort mostly keeps one side of its last comparison.
  std::array<std::pair<std::optional<std::size_t>, Batch>, 2> sides;
  const auto whole = [&](std::size_t side, std::size_t block) -> const Batch& {
    if (sides[side].first != block) {
      sides[side] = {};
      sides[side] = {block, key(block, keys, store)};
    }
    return sides[side].second;
  };
  RowList blocks = all_rows(starts.rows());
  std::ranges::stable_sort(blocks, [&](std::size_t a, std::size_t b) {
    const std::optional<int> by_starts = compare_starts(starts, a, b, keys);
    return (by_starts ? *by_starts : compare_rows(whole(0, a), 0, whole(1, b), 0, keys)) < 0;
  });
  return blocks;
}

Batch FirstKeys::key(std::size_t block, const SortKeys& keys, const BlockStore& store) const {
  const std::optional<Block>& stored = long_keys_[block];
  return stored ? slice(keys_only(store.get(*stored), keys), 0, 1)
                : slice(starts_.view(), block, 1);
}

}  // namespace quern::detail
