#include "shuffle/block_bytes.h"

#include <algorithm>
#include <array>
#include <optional>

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

Batch get_blocks(std::span<const BlockRows> parts, const std::vector<bool>& wanted) {
  std::size_t all_rows = 0;
  for (const BlockRows& part : parts) {
    all_rows += part.rows.count;
  }
  // The start of each further column would be a cache miss.
  const std::size_t end = wanted.empty() ? ~std::size_t{0} : wanted.size();
  std::vector<std::optional<Column>> columns;
  for (std::size_t at = 0; const auto& [bytes, chosen] : parts) {
    WireReader in(bytes);
    const auto rows = in.get<std::size_t>();
    columns.resize(in.get<std::size_t>());
    for (std::size_t i = 0; i < std::min(columns.size(), end); ++i) {
      if (!in.get<bool>()) {
        continue;
      }
      const auto scale = in.get<double>();
      const Type type = in.get_column_type();
      if (!wanted.empty() && !wanted[i]) {
        Column none(type);
        in.get_values(rows, {}, none, 0);
        continue;
      }
      Column& column = columns[i] ? *columns[i]
                                  : columns[i].emplace(Storage::uninitialized(
                                        scale != 0 ? Type::Float64 : type, all_rows));
      in.get_values(rows, chosen, column, at);
      if (scale != 0) {
        unscale_decimals(
            {reinterpret_cast<std::int64_t*>(Storage::words(column)) + at, chosen.count}, scale);
      }
    }
    at += chosen.count;
  }
  Batch batch(all_rows);
  for (std::optional<Column>& column : columns) {
    batch.add(column ? share(std::move(*column)) : nullptr);
  }
  return batch;
}

Batch get_block(std::string_view bytes, const std::vector<bool>& wanted) {
  return get_blocks(std::array{BlockRows{bytes, {0, rows_in_block(bytes)}}}, wanted);
}

std::size_t rows_in_block(std::string_view bytes) { return WireReader(bytes).get<std::size_t>(); }

}  // namespace quern::detail
