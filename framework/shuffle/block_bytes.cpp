#include "shuffle/block_bytes.h"

#include <algorithm>

#include "columns/rows.h"
#include "columns/storage.h"
#include "kernels/planes.h"

namespace quern::detail {
namespace {

// Replaces a column of floats by their multiples of what it returns, or returns 0.
double make_whole(ColumnPtr& column) {
  constexpr std::size_t sample = 16;
  const std::span floats = column->floats();
  if (floats.size() < sample) {
    return 0;
  }
  Column whole = Storage::uninitialized(Type::Int64, floats.size());
  for (const double scale : {1e2, 1e4, 1e6}) {
    if (scale_decimals(floats.first(sample), scale, whole.ints().data()) &&
        scale_decimals(floats, scale, whole.ints().data())) {
      if (column->may_have_nulls()) {
        std::copy_n(Storage::nulls(*column), floats.size(), Storage::make_nulls(whole));
      }
      column = share(std::move(whole));
      return scale;
    }
  }
  return 0;
}

}  // namespace

void put_block(Bytes& out, const Batch& batch) {
  put(out, batch.rows());
  put(out, batch.columns().size());
  for (ColumnPtr column : batch.columns()) {
    put(out, column != nullptr);
    if (column) {
      put(out, column->type() == Type::Float64 ? make_whole(column) : 0.0);
      put_column(out, *column);
    }
  }
}

Batch get_block(std::string_view bytes) {
  WireReader in(bytes);
  Batch batch(in.get<std::size_t>());
  for (auto left = in.get<std::size_t>(); left > 0; --left) {
    if (!in.get<bool>()) {
      batch.add(nullptr);
      continue;
    }
    const auto scale = in.get<double>();
    Column column = in.get_column(batch.rows());
    if (scale != 0) {
      unscale_decimals(column.ints(), scale);
      column = Storage::retyped(std::move(column), Type::Float64);
    }
    batch.add(std::move(column));
  }
  return batch;
}

}  // namespace quern::detail
