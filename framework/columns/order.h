#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "columns/long_text.h"
#include "columns/storage.h"
#include "quern/batch.h"

namespace quern::detail {

/// Text sorts by bytes, and -0 equals 0. The place of nulls does not depend on the direction.
struct SortKey {
  std::size_t column = 0;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortKey&) const = default;
};

using SortKeys = std::vector<SortKey>;

/// Ascending by the first `count` columns.
inline SortKeys leading_keys(std::size_t count) {
  SortKeys keys(count);
  for (std::size_t i = 0; i < count; ++i) {
    keys[i].column = i;
  }
  return keys;
}

/// Below, at or above 0, as one value is less than, equal to or greater than the other.
inline int compare_values(const Column& a, std::size_t i, const Column& b, std::size_t j) {
  const auto order = [](auto x, auto y) { return int{x > y} - int{x < y}; };
  if (a.type() == Type::Text) {
    const TextCell& x = Storage::cells(a)[i];
    const TextCell& y = Storage::cells(b)[j];
    if (!x.is_inline() || !y.is_inline()) {
      return order(a.text(i).compare(b.text(j)), 0);
    }
    const auto head = [](const TextCell& cell) {
      return __builtin_bswap64(bits_at<std::uint64_t>(cell.bytes.data()));
    };
    const auto tail = [](const TextCell& cell) {
      return std::uint64_t{__builtin_bswap32(bits_at<std::uint32_t>(&cell.bytes[8]))} << 32 |
             cell.size;
    };
    return head(x) != head(y) ? order(head(x), head(y)) : order(tail(x), tail(y));
  }
  const std::uint64_t x = Storage::words(a)[i];
  const std::uint64_t y = Storage::words(b)[j];
  return a.type() == Type::Float64
             ? order(std::bit_cast<double>(x), std::bit_cast<double>(y))
             : order(static_cast<std::int64_t>(x), static_cast<std::int64_t>(y));
}

inline int compare_rows(const Batch& a, std::size_t i, const Batch& b, std::size_t j,
                        std::span<const SortKey> keys) {
  for (const SortKey& key : keys) {
    const Column& x = *a.columns()[key.column];
    const Column& y = *b.columns()[key.column];
    if (x.is_null(i) != y.is_null(j)) {
      return x.is_null(i) != key.nulls_first ? 1 : -1;
    }
    if (const int order = compare_values(x, i, y, j); order != 0) {
      return key.descending ? -order : order;
    }
  }
  return 0;
}

/// The rows whose keys differ from those of the row before, row 0 included.
std::vector<std::uint32_t> key_starts(const Batch& batch, std::span<const SortKey> keys);

/// `batch` with only its key columns present.
Batch keys_only(const Batch& batch, std::span<const SortKey> keys);

}  // namespace quern::detail
