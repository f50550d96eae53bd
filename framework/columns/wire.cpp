#include "columns/wire.h"

#include "columns/packed_words.h"
#include "columns/storage.h"
#include "columns/streaks.h"
#include "quern/error.h"

namespace quern::detail {

void put_text(Bytes& out, std::string_view text) {
  put(out, text.size());
  out += text;
}

void put_column(Bytes& out, const Column& column) {
  put(out, column.type());
  if (const std::size_t width = words_per_row(column.type());
      !put_streaks(out, Storage::words(column), column.size(), width)) {
    put_words(out, Storage::words(column), column.size(), width);
  }
  put_text(out, {Storage::heap(column).data(), Storage::heap(column).size()});
  put_text(out, {reinterpret_cast<const char*>(Storage::nulls(column)),
                 column.may_have_nulls() ? column.size() : 0});
}

void put_batch(Bytes& out, const Batch& batch) {
  put(out, batch.rows());
  put(out, batch.columns().size());
  for (const ColumnPtr& column : batch.columns()) {
    put(out, column != nullptr);
    if (column) {
      put_column(out, *column);
    }
  }
}

std::string_view WireReader::next(std::size_t count) {
  if (count > rest_.size()) {
    throw Error("data from another rank or from a scratch file is cut short");
  }
  const std::string_view bytes = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return bytes;
}

Column WireReader::get_column(std::size_t rows) {
  Column column = Storage::uninitialized(get_column_type(), rows);
  get_values(rows, {0, rows}, column, 0);
  return column;
}

void WireReader::get_values(std::size_t rows, Stride chosen, Column& column, std::size_t at) {
  const std::size_t width = words_per_row(column.type());
  if (std::uint64_t* const words = Storage::words(column) + at * width;
      !get_streaks(*this, words, width, chosen)) {
    get_words(*this, words, rows, width, chosen);
  }
  if (const std::string_view heap = get_text();
      chosen.count == rows && Storage::heap(column).size() == 0) {
    Storage::heap(column).append(heap.data(), heap.size());
  } else if (!heap.empty()) {
    Storage::adopt_texts(column, {Storage::cells(column) + at, chosen.count}, heap.data());
  }
  const std::string_view nulls = get_text();
  if (nulls.empty() || chosen.count == 0) {
    return;
  }
  std::uint8_t* const own = Storage::make_nulls(column) + at;
  if (chosen.step == 1) {
    std::memcpy(own, &nulls[chosen.first], chosen.count);
  }
  for (std::size_t i = 0; chosen.step != 1 && i < chosen.count; ++i) {
    own[i] = static_cast<std::uint8_t>(nulls[chosen.first + i * chosen.step]);
  }
}

Batch WireReader::get_batch() {
  Batch batch(get<std::size_t>());
  for (auto left = get<std::size_t>(); left > 0; --left) {
    batch.add(get<bool>() ? share(get_column(batch.rows())) : nullptr);
  }
  return batch;
}

}  // namespace quern::detail
