#include "columns/order.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "columns/rows.h"

namespace quern::detail {
namespace {

constexpr std::size_t block_rows = 32;
using Changes = std::uint32_t;  // a bit for each row of a block

// Whether `count` rows from `first` have the words of the row before.
bool have_same_words(const Column& column, std::size_t first, std::size_t count) {
  const std::size_t width = words_per_row(column.type());
  const std::uint64_t* words = Storage::words(column) + first * width;
  return std::memcmp(words, words - width, count * width * sizeof *words) == 0;
}

// Which of `count` rows from `first` differ from the row before. In long runs few blocks have any.
Changes changes_in(const Column& column, std::size_t first, std::size_t count) {
  const auto mark = [=](auto differs) {
    Changes changes = 0;
    for (std::size_t i = 0; i < count; ++i) {
      changes |= (differs(first + i) ? 1U : 0U) << i;
    }
    return changes;
  };
  const Changes of_nulls = column.may_have_nulls()
                               ? mark([nulls = Storage::nulls(column)](std::size_t row) {
                                   return nulls[row] != nulls[row - 1];
                                 })
                               : 0;
  const std::uint64_t* words = Storage::words(column);
  if (have_same_words(column, first, count)) {
    return of_nulls;
  }
  if (column.type() == Type::Float64) {
    return of_nulls | mark([values = column.floats()](std::size_t row) {
             return values[row] != values[row - 1];
           });
  }
  if (column.type() != Type::Text) {
    return of_nulls | mark([words](std::size_t row) { return words[row] != words[row - 1]; });
  }
  if (Storage::heap(column).size() != 0) {
    return of_nulls |
           mark([&column](std::size_t row) { return column.text(row) != column.text(row - 1); });
  }
  return of_nulls | mark([words](std::size_t row) {
           return ((words[2 * row] ^ words[2 * row - 2]) |
                   (words[2 * row + 1] ^ words[2 * row - 1])) != 0;
         });
}

}  // namespace

RowList key_starts(const Batch& batch, std::span<const SortKey> keys) {
  RowList starts(batch.rows() == 0 ? 0 : 1);
  std::vector<const Column*> columns;
  for (const SortKey& key : keys) {
    // Rows that all have one value need no closer look.
    if (batch.rows() > 1 && (batch[key.column].may_have_nulls() ||
                             !have_same_words(batch[key.column], 1, batch.rows() - 1))) {
      columns.push_back(&batch[key.column]);
    }
  }
  for (std::size_t first = 1; !columns.empty() && first < batch.rows(); first += block_rows) {
    const std::size_t count = std::min(block_rows, batch.rows() - first);
    const Changes all = ~Changes{0} >> (block_rows - count);
    Changes changes = 0;
    for (auto column = columns.rbegin(); column != columns.rend() && changes != all; ++column) {
      changes |= changes_in(**column, first, count);
    }
    for (; changes != 0; changes &= changes - 1) {
      starts.push_back(static_cast<std::uint32_t>(first) +
                       static_cast<std::uint32_t>(std::countr_zero(changes)));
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
