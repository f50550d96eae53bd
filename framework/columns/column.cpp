#include "quern/column.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "columns/long_text.h"
#include "columns/storage.h"
#include "quern/error.h"

namespace quern {

using detail::Storage;
using detail::TextCell;

namespace {

std::size_t row_bytes(Type type) { return detail::words_per_row(type) * sizeof(std::uint64_t); }

}  // namespace

Column::Column(Type type, std::size_t rows) : type_(type), size_(rows) {
  values_.append_zeros(rows * row_bytes(type));
  if (type == Type::Null) {
    std::fill_n(Storage::make_nulls(*this), rows, 1);
  }
}

void Column::throw_not(Type wanted) const {
  throw Error(fmt::format("a column of {} was used as {}", type_name(type_), type_name(wanted)),
              fmt::format("select it with cast(... as {}) first", type_name(wanted)));
}

std::span<const std::int64_t> Column::ints() const {
  if (!detail::holds_ints(type_)) {
    throw_not(Type::Int64);
  }
  return {values_.as<std::int64_t>(), size_};
}

std::span<std::int64_t> Column::ints() {
  return {values_.as<std::int64_t>(), std::as_const(*this).ints().size()};
}

std::span<const double> Column::floats() const {
  if (type_ != Type::Float64) {
    throw_not(Type::Float64);
  }
  return {values_.as<double>(), size_};
}

std::span<double> Column::floats() {
  return {values_.as<double>(), std::as_const(*this).floats().size()};
}

void Column::push(const void* value, std::size_t bytes) {
  values_.append(value, bytes);
  if (may_have_nulls()) {
    nulls_.append_zeros(1);
  }
  ++size_;
}

void Column::append_null() {
  const TextCell zeros{};
  push(&zeros, row_bytes(type_));
  Storage::make_nulls(*this)[size_ - 1] = 1;
}

void Column::append_int(std::int64_t value) {
  if (!detail::holds_ints(type_) || type_ == Type::Null) {
    throw_not(Type::Int64);
  }
  push(&value, sizeof value);
}

void Column::append_float(double value) {
  if (type_ != Type::Float64) {
    throw_not(Type::Float64);
  }
  push(&value, sizeof value);
}

void Column::append_text(std::string_view value) {
  if (type_ != Type::Text) {
    throw_not(Type::Text);
  }
  const TextCell cell = Storage::make_cell(*this, value);
  push(&cell, sizeof cell);
}

void Column::append(const Column& other, std::size_t begin, std::size_t count) {
  if (other.type_ != type_) {
    other.throw_not(type_);
  }
  values_.append(other.values_.data() + begin * row_bytes(type_), count * row_bytes(type_));
  if (other.heap_.size() != 0) {
    Storage::adopt_texts(*this, {values_.as<TextCell>() + size_, count}, other.heap_.data());
  }
  if (other.may_have_nulls()) {
    Storage::make_nulls(*this);
    nulls_.append(other.nulls_.data() + begin, count);
  } else if (may_have_nulls()) {
    nulls_.append_zeros(count);
  }
  size_ += count;
}

void Column::set_null(std::size_t row) {
  Storage::make_nulls(*this)[row] = 1;
  std::memset(values_.data() + row * row_bytes(type_), 0, row_bytes(type_));
}

TextCell Storage::make_cell(Column& column, std::string_view text) {
  if (text.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw Error("a text is longer than the limit of 4 GiB");
  }
  // The words are put together in registers, as a copy of so few bytes would cost more.
  const char* bytes = text.data();
  const std::size_t size = text.size();
  using detail::bits_at;
  std::array<std::uint64_t, 2> words{size, 0};
  if (size >= TextCell::prefix_bytes) {
    words[0] |= std::uint64_t{bits_at<std::uint32_t>(bytes)} << 32;
  } else if (size != 0) {
    for (const std::size_t at : {std::size_t{0}, size / 2, size - 1}) {
      words[0] |= std::uint64_t{bits_at<std::uint8_t>(bytes + at)} << (32 + 8 * at);
    }
  }
  if (size > TextCell::inline_bytes) {
    words[1] = column.heap_.size();
    column.heap_.append(bytes, size);
  } else if (size > 8) {
    words[1] = bits_at<std::uint64_t>(bytes + size - 8) >> 8 * (12 - size);
  } else if (size > 4) {
    words[1] = bits_at<std::uint32_t>(bytes + size - 4) >> 8 * (8 - size);
  }
  return std::bit_cast<TextCell>(words);
}

void Storage::adopt_texts(Column& column, std::span<TextCell> cells, const char* heap) {
  constexpr std::size_t longest_shared = 64;  // so a batch's size still bounds that of its output
  std::string_view last;
  std::uint64_t offset = 0;
  for (TextCell& cell : cells) {
    if (cell.is_inline()) {
      continue;
    }
    const std::string_view text = cell.view(heap);
    if (text.size() != last.size() || text.size() > longest_shared ||
        (text.data() != last.data() && !same_long_text(text, last))) {
      offset = column.heap_.size();
      column.heap_.append(text.data(), text.size());
    }
    last = text;
    cell.set_offset(offset);
  }
}

void Storage::copy_row(Column& to, std::size_t row, const Column& from, std::size_t from_row) {
  if (from.is_null(from_row)) {
    to.set_null(row);
    return;
  }
  if (to.may_have_nulls()) {
    to.nulls_.data()[row] = 0;
  }
  if (to.type_ != Type::Text) {
    words(to)[row] = words(from)[from_row];
    return;
  }
  const TextCell& cell = cells(from)[from_row];
  cells(to)[row] = cell.is_inline() ? cell : make_cell(to, from.text(from_row));
}

}  // namespace quern
