#include "shuffle/block_bytes.h"

#include <algorithm>

#include "columns/rows.h"
#include "columns/storage.h"
#include "kernels/planes.h"

namespace quern::detail {
namespace {

// Replaces a column of floats by their multiples of what it returns, or returns 0.
double make_whole(ColumnPtr& column) {
  constexpr std::size_t few = 16;
  const std::span floats = column->floats();
  const double scale = floats.size() < few ? 0 : decimal_scale(floats);
  Column whole = Storage::uninitialized(Type::Int64, scale == 0 ? 0 : floats.size());
  if (scale == 0 || !scale_decimals(floats, scale, whole.ints().data())) {
    return 0;
  }
  if (column->may_have_nulls()) {
    std::copy_n(Storage::nulls(*column), floats.size(), Storage::make_nulls(whole));
  }
  column = share(std::move(whole));
  return scale;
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

Batch get_block(std::string_view bytes, const std::vector<bool>& wanted) {
  WireReader in(bytes);
  Batch batch(in.get<std::size_t>());
  for (auto left = in.get<std::size_t>(); left > 0; --left) {
    if (!in.get<bool>()) {
      batch.add(nullptr);
      continue;
    }
    const auto scale = in.get<double>();
    if (!wanted.empty() && !wanted[batch.columns().size()]) {
      in.skip_column(batch.rows());
      batch.add(nullptr);
      continue;
    }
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
