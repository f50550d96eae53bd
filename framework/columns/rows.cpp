#include "columns/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "columns/calendar.h"
#include "columns/storage.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

template <class T>
void gather(const T* from, RowSpan rows, T* to) {
  for (const std::uint32_t row : rows) {
    *to++ = from[row];
  }
}

// For a source that outgrows the caches.
template <class T>
void gather_from_far(const T* from, RowSpan rows, T* to) {
  constexpr std::size_t lead = 32;
  std::size_t i = 0;
  for (; i + lead < rows.size(); ++i) {
    __builtin_prefetch(from + rows[i + lead]);
    to[i] = from[rows[i]];
  }
  gather(from, rows.subspan(i), to + i);
}

// Where a row goes: its bin, and its place there. A cursor for each bin would make every store wait
// for the one before, in each column again.
struct Seat {
  std::uint32_t bin;
  std::uint32_t place;
};

template <class T, class ArrayOf>
void scatter_values(const T* from, std::span<const Seat> seats, std::vector<Column>& parts,
                    ArrayOf array_of) {
  std::vector<T*> arrays(parts.size());
  std::ranges::transform(parts, arrays.begin(), array_of);
  for (T* const* const to = arrays.data(); const auto [bin, place] : seats) {
    T* const value = to[bin] + place;
    __builtin_prefetch(reinterpret_cast<const char*>(value) + 128, 1);  // CPUs follow few streams.
    *value = *from++;
  }
}

std::vector<Column> scatter_column(const Column& column, std::span<const Seat> seats,
                                   RowSpan sizes) {
  std::vector<Column> parts;
  parts.reserve(sizes.size());
  for (const std::uint32_t size : sizes) {
    parts.push_back(Storage::uninitialized(column.type(), size));
  }
  if (column.type() == Type::Text) {
    scatter_values(Storage::cells(column), seats, parts,
                   [](Column& c) { return Storage::cells(c); });
  } else {
    scatter_values(Storage::words(column), seats, parts,
                   [](Column& c) { return Storage::words(c); });
  }
  if (column.may_have_nulls()) {
    scatter_values(Storage::nulls(column), seats, parts, Storage::make_nulls);
  }
  for (Column& part :
       std::span(parts).first(Storage::heap(column).size() == 0 ? 0 : parts.size())) {
    Storage::adopt_texts(part, {Storage::cells(part), part.size()}, Storage::heap(column).data());
  }
  return parts;
}

bool is_in_range(Type type, std::int64_t value) {
  switch (type) {
    case Type::Bool: return value == 0 || value == 1;
    case Type::Date: return value >= first_day && value <= last_day;
    case Type::Time: return value >= 0 && value < nanos_per_day;
    default: return true;
  }
}

ColumnPtr admit(const ColumnPtr& column, const Field& field, std::string_view who) {
  const auto is_nan = [](double value) { return std::isnan(value); };
  if (!column->may_have_nulls() && field.type == Type::Float64 &&
      std::ranges::none_of(column->floats(), is_nan)) {
    return column;
  }
  ColumnPtr clean = column;
  if (column->may_have_nulls() || field.type == Type::Float64) {
    Column copy = *column;
    add_nulls(copy, *column);
    nan_to_null(copy);
    clean = share(std::move(copy));
  }
  if (holds_ints(field.type)) {
    for (const std::int64_t value : clean->ints()) {
      if (!is_in_range(field.type, value)) {
        throw Error(fmt::format("{} gave {} for {}, which is no {}", who, value,
                                in_quotes(field.name), type_name(field.type)));
      }
    }
  }
  return clean;
}

}  // namespace

std::uint64_t row_bytes(const Schema& schema, const std::vector<bool>& wanted) {
  std::uint64_t words = 1;
  for (std::size_t column = 0; column < wanted.size(); ++column) {
    words += wanted[column] ? words_per_row(schema[column].type) : 0;
  }
  return words * sizeof(std::uint64_t);
}

RowList all_rows(std::size_t count) {
  RowList rows(count);
  std::iota(rows.begin(), rows.end(), 0U);
  return rows;
}

Column take(const Column& column, RowSpan rows) {
  Column out = Storage::uninitialized(column.type(), rows.size());
  const auto take_values = [&](const auto* from, auto* to) {
    constexpr std::size_t cached_rows = 1 << 15;
    column.size() > cached_rows ? gather_from_far(from, rows, to) : gather(from, rows, to);
  };
  if (column.type() == Type::Text) {
    take_values(Storage::cells(column), Storage::cells(out));
  } else {
    take_values(Storage::words(column), Storage::words(out));
  }
  if (const Buffer& heap = Storage::heap(column); heap.size() != 0) {
    Storage::adopt_texts(out, {Storage::cells(out), rows.size()}, heap.data());
  }
  if (column.may_have_nulls()) {
    gather(Storage::nulls(column), rows, Storage::make_nulls(out));
  }
  return out;
}

Batch take(const Batch& batch, RowSpan rows) {
  Batch out(rows.size());
  for (const ColumnPtr& column : batch.columns()) {
    out.add(column ? share(take(*column, rows)) : nullptr);
  }
  return out;
}

std::vector<Batch> scatter(const Batch& batch, RowSpan bins, RowSpan sizes) {
  RowList seated(sizes.size());
  Buffer room(bins.size() * sizeof(Seat));
  const std::span seats(room.as<Seat>(), bins.size());
  std::ranges::transform(bins, seats.begin(), [next = seated.data()](std::uint32_t bin) {
    return Seat{bin, next[bin]++};
  });
  std::vector<Batch> out(sizes.begin(), sizes.end());
  for (const ColumnPtr& column : batch.columns()) {
    std::vector<Column> parts =
        column ? scatter_column(*column, seats, sizes) : std::vector<Column>();
    for (std::size_t bin = 0; bin < out.size(); ++bin) {
      out[bin].add(column ? share(std::move(parts[bin])) : nullptr);
    }
  }
  return out;
}

Batch slice(const Batch& batch, std::size_t begin, std::size_t count) {
  return concat(std::array{RowRange{&batch, begin, count}});
}

Batch concat(std::span<const RowRange> ranges) {
  const Batch& first = *ranges.front().batch;
  if (ranges.size() == 1 && ranges.front().count == first.rows()) {
    return first;
  }
  std::size_t rows = 0;
  for (const RowRange& range : ranges) {
    rows += range.count;
  }
  Batch out(rows);
  for (std::size_t index = 0; index < first.columns().size(); ++index) {
    if (!first.columns()[index]) {
      out.add(nullptr);
      continue;
    }
    Column column(first[index].type());
    Storage::reserve(column, rows);
    for (const auto& [batch, begin, count] : ranges) {
      column.append((*batch)[index], begin, count);
    }
    out.add(std::move(column));
  }
  return out;
}

Batch concat(std::span<const Piece> pieces) {
  std::vector<RowRange> ranges(pieces.size());
  std::ranges::transform(pieces, ranges.begin(), &Piece::range);
  return concat(ranges);
}

Batch concat(std::span<const Batch> batches) {
  std::vector<RowRange> ranges;
  ranges.reserve(batches.size());
  for (const Batch& batch : batches) {
    ranges.push_back({&batch, 0, batch.rows()});
  }
  return concat(ranges);
}

void BatchBuffer::append(const Batch& batch) {
  columns_.resize(batch.columns().size());
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    if (const ColumnPtr& column = batch.columns()[index]) {
      if (!columns_[index]) {
        columns_[index] = std::make_shared<Column>(column->type());
      }
      columns_[index]->append(*column, 0, batch.rows());
    }
  }
  rows_ += batch.rows();
}

void BatchBuffer::clear() {
  for (const auto& column : columns_) {
    if (column) {
      Storage::clear(*column);
    }
  }
  rows_ = 0;
}

Batch columns_of(const Batch& batch, std::size_t first, std::size_t count) {
  const auto columns = std::span(batch.columns()).subspan(first, count);
  return Batch(batch.rows(), {columns.begin(), columns.end()});
}

Batch pick_columns(const Batch& batch, const std::vector<std::size_t>& columns) {
  Batch picked(batch.rows());
  for (const std::size_t column : columns) {
    picked.add(batch.columns()[column]);
  }
  return picked;
}

Batch keep_columns(const Batch& batch, const std::vector<bool>& wanted) {
  Batch out(batch.rows());
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    out.add(wanted[index] ? batch.columns()[index] : nullptr);
  }
  return out;
}

Column repeat(const Column& column, std::size_t row, std::size_t count) {
  if (column.is_null(row)) {
    return null_column(column.type(), count);
  }
  Column out = Storage::uninitialized(column.type(), count);
  if (column.type() == Type::Text) {
    std::fill_n(Storage::cells(out), count, Storage::make_cell(out, column.text(row)));
  } else {
    std::fill_n(Storage::words(out), count, Storage::words(column)[row]);
  }
  return out;
}

Column null_column(Type type, std::size_t rows) {
  Column out(type, rows);
  std::fill_n(Storage::make_nulls(out), rows, 1);
  return out;
}

Column int_column(std::span<const std::int64_t> values, Type type) {
  Column out = Storage::uninitialized(type, values.size());
  std::ranges::copy(values, out.ints().begin());
  return out;
}

void add_nulls(Column& column, const Column& other) {
  for_each_null(other, [&column](std::size_t row) { column.set_null(row); });
}

void nan_to_null(Column& column) {
  if (column.type() != Type::Float64) {
    return;
  }
  const std::span<double> values = column.floats();
  // Only NaN and the infinities overflow their exponent here. Unlike a compare, it is vector code.
  std::uint64_t carries = 0;
  for (const std::uint64_t word : std::span(Storage::words(column), values.size())) {
    carries |= (word << 1 >> 1) + (std::uint64_t{1} << 52);
  }
  for (std::size_t row = 0; carries >> 63 != 0 && row < values.size(); ++row) {
    if (std::isnan(values[row])) {
      column.set_null(row);
    }
  }
}

Batch admit(const Batch& batch, const Schema& schema, std::string_view who) {
  if (batch.columns().size() != schema.size()) {
    throw Error(
        fmt::format("{} gave {} columns, not {}", who, batch.columns().size(), schema.size()));
  }
  Batch out(batch.rows());
  for (std::size_t index = 0; index < schema.size(); ++index) {
    const ColumnPtr& column = batch.columns()[index];
    const Field& field = schema[index];
    if (column && (column->type() != field.type || column->size() != batch.rows())) {
      throw Error(fmt::format("{} gave {} values of {} for {}, not {} of {}", who, column->size(),
                              type_name(column->type()), in_quotes(field.name), batch.rows(),
                              type_name(field.type)));
    }
    out.add(column ? admit(column, field, who) : nullptr);
  }
  return out;
}

}  // namespace quern::detail
