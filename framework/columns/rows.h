#pragma once

// Moves rows between columns and batches. Absent columns of a batch stay absent.

#include <cstdint>
#include <span>
#include <vector>

#include "quern/batch.h"

namespace quern::detail {

/// About how many rows go through the steps of a plan at a time, so that they stay in cache.
constexpr std::size_t batch_rows = 2048;

using RowList = std::vector<std::uint32_t>;
using RowSpan = std::span<const std::uint32_t>;

/// A guess at the memory that a row of the `wanted` columns takes.
std::uint64_t row_bytes(const Schema& schema, const std::vector<bool>& wanted);

/// 0, 1, ... up to `count`.
RowList all_rows(std::size_t count);

Column take(const Column& column, RowSpan rows);
Batch take(const Batch& batch, RowSpan rows);

/// A batch for each bin, of the rows that `bins` puts there. They have `sizes`. It reads the rows
/// once and in order, which beats `take` where they outgrow the caches.
std::vector<Batch> scatter(const Batch& batch, RowSpan bins, RowSpan sizes);

/// Some rows of a batch that outlives it.
struct RowRange {
  const Batch* batch;
  std::size_t begin;
  std::size_t count;
};

/// Some rows of a batch, which it keeps alive.
struct Piece {
  Batch batch;
  std::size_t begin = 0;
  std::size_t count = 0;

  RowRange range() const { return {&batch, begin, count}; }
};

Batch slice(const Batch& batch, std::size_t begin, std::size_t count);

/// The rows of one piece or more, all with the same columns.
Batch concat(std::span<const RowRange> ranges);
Batch concat(std::span<const Piece> pieces);
Batch concat(std::span<const Batch> batches);

/// Collects batches that have the same columns into one, in memory that it reuses.
class BatchBuffer {
 public:
  void append(const Batch& batch);
  /// Shares the buffer's columns: drop it before the buffer changes.
  Batch view() const { return Batch(rows_, {columns_.begin(), columns_.end()}); }
  void clear();

 private:
  std::vector<std::shared_ptr<Column>> columns_;
  std::size_t rows_ = 0;
};

/// `count` columns from `first`.
Batch columns_of(const Batch& batch, std::size_t first, std::size_t count);

/// The listed columns of `batch`.
Batch pick_columns(const Batch& batch, const std::vector<std::size_t>& columns);

/// `batch` with only the `wanted` columns present.
Batch keep_columns(const Batch& batch, const std::vector<bool>& wanted);

Column repeat(const Column& column, std::size_t row, std::size_t count);
Column null_column(Type type, std::size_t rows);
Column int_column(std::span<const std::int64_t> values, Type type = Type::Int64);

/// Makes each row null that is null in `other`.
void add_nulls(Column& column, const Column& other);

/// The engine holds no NaN: whatever can make one calls this.
void nan_to_null(Column& column);

/// Checks a batch that the caller's code made against its schema, and makes it keep the engine's
/// invariants. `who` names that code in an error.
Batch admit(const Batch& batch, const Schema& schema, std::string_view who);

}  // namespace quern::detail
