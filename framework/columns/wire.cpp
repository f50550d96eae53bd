#include "columns/wire.h"

#include "columns/packed_words.h"
#include "columns/storage.h"
#include "quern/error.h"

namespace quern::detail {

void put_text(Bytes& out, std::string_view text) {
  put(out, text.size());
  out += text;
}

void put_column(Bytes& out, const Column& column) {
  put(out, column.type());
  put_words(out, Storage::words(column), column.size(), words_per_row(column.type()));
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
  Column column = Storage::uninitialized(get<Type>(), rows);
  get_words(*this, Storage::words(column), rows, words_per_row(column.type()));
  const std::string_view heap = get_text();
  Storage::heap(column).append(heap.data(), heap.size());
  if (const std::string_view nulls = get_text(); !nulls.empty()) {
    nulls.copy(reinterpret_cast<char*>(Storage::make_nulls(column)), rows);
  }
  return column;
}

void WireReader::skip_column(std::size_t rows) {
  skip_words(*this, rows, words_per_row(get<Type>()));
  get_text();
  get_text();
}

Batch WireReader::get_batch() {
  Batch batch(get<std::size_t>());
  for (auto left = get<std::size_t>(); left > 0; --left) {
    batch.add(get<bool>() ? share(get_column(batch.rows())) : nullptr);
  }
  return batch;
}

}  // namespace quern::detail
