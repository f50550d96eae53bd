#include "columns/order.h"

#include "columns/rows.h"

namespace quern::detail {
namespace {

void mark_changes(const Column& column, std::span<std::uint8_t> changes) {
  const auto mark = [changes](auto differs) {
    for (std::size_t row = 1; row < changes.size(); ++row) {
      changes[row] |= static_cast<std::uint8_t>(differs(row));
    }
  };
  const std::uint64_t* words = Storage::words(column);
  if (column.type() == Type::Float64) {
    mark([values = column.floats()](std::size_t row) { return values[row] != values[row - 1]; });
  } else if (column.type() != Type::Text) {
    mark([words](std::size_t row) { return words[row] != words[row - 1]; });
  } else if (Storage::heap(column).size() == 0) {
    mark([words](std::size_t row) {
      return ((words[2 * row] ^ words[2 * row - 2]) | (words[2 * row + 1] ^ words[2 * row - 1])) !=
             0;
    });
  } else {
    mark([&column](std::size_t row) { return column.text(row) != column.text(row - 1); });
  }
  if (column.may_have_nulls()) {
    mark(
        [nulls = Storage::nulls(column)](std::size_t row) { return nulls[row] != nulls[row - 1]; });
  }
}

}  // namespace

RowList key_starts(const Batch& batch, std::span<const SortKey> keys) {
  std::vector<std::uint8_t> changes(batch.rows());
  for (const SortKey& key : keys) {
    mark_changes(batch[key.column], changes);
  }
  RowList starts;
  for (std::uint32_t row = 0; row < changes.size(); ++row) {
    if (row == 0 || changes[row] != 0) {
      starts.push_back(std::uint32_t{row});
    }
  }
  return starts;
}

Batch keys_only(const Batch& batch, std::span<const SortKey> keys) {
  std::vector<bool> is_key(batch.columns().size());
  for (const SortKey& key : keys) {
    is_key[key.column] = true;
  }
  return keep_columns(batch, is_key);
}

}  // namespace quern::detail
