#include "aggregate/key_table.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "aggregate/key_finder.h"
#include "columns/order.h"
#include "columns/storage.h"
#include "quern/error.h"

namespace quern::detail {

namespace {

constexpr std::uint64_t no_text = ~std::uint64_t{0};
constexpr std::uint64_t minus_zero = std::uint64_t{1} << 63;

std::uint64_t offset_of(TextDictionary& dictionary, std::string_view text) {
  return dictionary.insert(text);
}
std::uint64_t offset_of(const TextDictionary& dictionary, std::string_view text) {
  return dictionary.find(text).value_or(no_text);
}

// After a column of one word it writes a 0, which the next column overwrites, or else which clears
// the bits of the nulls.
template <class Dictionary>
[[gnu::always_inline]] inline void copy_words(const Column& column, std::size_t first,
                                              std::size_t rows, Dictionary& dictionary,
                                              std::uint64_t* out, std::size_t width) {
  if (column.type() != Type::Text) {
    const std::uint64_t* words = Storage::words(column) + first;
#pragma GCC unroll 4
    for (std::size_t row = 0; row < rows; ++row) {
      const WordPair pair = {words[row], 0};
      std::memcpy(out + row * width, &pair, sizeof pair);
    }
    for (std::size_t row = 0; column.type() == Type::Float64 && row < rows; ++row) {
      if (words[row] == minus_zero) {
        out[row * width] = 0;
      }
    }
    return;
  }
  const TextCell* cells = Storage::cells(column) + first;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) {
    std::memcpy(out + row * width, cells + row, sizeof(TextCell));
  }
  if (Storage::heap(column).size() == 0) {
    return;
  }
  const char* heap = Storage::heap(column).data();
  std::uint64_t offset = no_text;
  for (std::size_t row = 0; row < rows; ++row) {
    if (!cells[row].is_inline()) {
      const std::string_view text = cells[row].view(heap);
      const auto near = offset == no_text ? std::nullopt : dictionary.find_near(offset, text);
      offset = near ? *near : offset_of(dictionary, text);
      out[row * width + 1] = offset;
    }
  }
}

// Writes some rows' keys as the table holds them.
template <class Dictionaries>
[[gnu::always_inline]] inline void lay_out(const Batch& keys, std::size_t first, std::size_t rows,
                                           Dictionaries& dictionaries, std::uint64_t* out,
                                           std::size_t width) {
  std::uint64_t* const null_bits = out + width - 1;
  for (std::size_t index = 0; index < dictionaries.size(); ++index) {
    copy_words(keys[index], first, rows, dictionaries[index], out, width);
    out += words_per_row(keys[index].type());
  }
  if (dictionaries.empty() || keys[dictionaries.size() - 1].type() == Type::Text) {
#pragma GCC unroll 4
    for (std::size_t row = 0; row < rows; ++row) {
      null_bits[row * width] = 0;
    }
  }
  for (std::size_t index = 0; index < dictionaries.size(); ++index) {
    const Column& column = keys[index];
    for (std::size_t row = 0; column.may_have_nulls() && row < rows; ++row) {
      null_bits[row * width] |= std::uint64_t{Storage::nulls(column)[first + row]} << index;
    }
  }
}

// Whether some rows have the keys that lie in a row from `known`. Unlike laying them out, it stores
// nothing. It may also say no to keys that have nulls, long texts or a -0.
[[gnu::always_inline]] inline bool have_keys(std::span<const ColumnPtr> keys, std::size_t first,
                                             std::size_t rows, const std::uint64_t* known,
                                             std::size_t width) {
  const auto known_pair = [&](std::size_t row) {
    return bits_at<WordPair>(reinterpret_cast<const char*>(known + row * width));
  };
  WordPair differences = {};
  WordPair own = {};  // of a one-word column and the next word: after the last, the nulls
  for (const ColumnPtr& column : keys) {
    if (column->may_have_nulls() || Storage::heap(*column).size() != 0) {
      return false;
    }
    const std::uint64_t* words = Storage::words(*column);
    own = WordPair{};
    if (column->type() == Type::Text) {
#pragma GCC unroll 4
      for (std::size_t row = 0; row < rows; ++row) {
        differences |= known_pair(row) ^
                       bits_at<WordPair>(reinterpret_cast<const char*>(words + 2 * (first + row)));
      }
    } else {
#pragma GCC unroll 4
      for (std::size_t row = 0; row < rows; ++row) {
        const WordPair word = {words[first + row], 0};
        own |= known_pair(row) ^ word;
      }
      differences[0] |= own[0];
    }
    known += words_per_row(column->type());
  }
  if (keys.empty() || keys.back()->type() == Type::Text) {
    for (std::size_t row = 0; row < rows; ++row) {
      own[1] |= known[row * width];
    }
  }
  return (differences[0] | differences[1] | own[1]) == 0;
}

bool seems_to_run(const Batch& keys, const SortKeys& columns) {
  constexpr std::size_t samples = 8;
  constexpr std::size_t length = 8;
  const std::size_t step = keys.rows() / samples;
  std::size_t in_runs = 0;
  for (std::size_t i = 0; step > length && i < samples; ++i) {
    in_runs += compare_rows(keys, i * step, keys, i * step + length, columns) == 0 ? 1U : 0U;
  }
  return in_runs > samples / 2;
}

}  // namespace

KeyTable::KeyTable(std::vector<Type> types)
    : types_(std::move(types)), dictionaries_(types_.size()) {
  if (types_.size() > max_columns) {
    throw Error(fmt::format("a key has more than the limit of {} columns", max_columns));
  }
  for (const Type type : types_) {
    width_ += words_per_row(type);
  }
}

template <std::size_t Width, class Table>
RowList KeyTable::look_up_rows(Table& table, const Batch& batch) {
  constexpr std::size_t laid_out =
      4 * key_stretch;  // at a time, so that they stay in the first cache
  const std::size_t width = Width != 0 ? Width : table.width_;
  auto* const keys = table.keys_.template as<std::uint64_t>();
  const std::span slots = table.slots();
  KeyFinder<Width, typename decltype(slots)::element_type> finder(slots, keys, width, table.size_);
  const std::span columns = std::span(batch.columns()).first(table.types_.size());
  RowList numbers(batch.rows());
  Buffer words(std::min(laid_out, numbers.size()) * width * sizeof(std::uint64_t));
  for (std::size_t row = 0; row < numbers.size();) {
    const std::span some =
        std::span(numbers).subspan(row, std::min(laid_out, numbers.size() - row));
    if (const std::uint64_t* next = finder.next_in_sweep(some.size());
        next != nullptr && have_keys(columns, row, some.size(), next, width)) {
      finder.sweep(some);
    } else {
      lay_out(batch, row, some.size(), table.dictionaries_, words.as<std::uint64_t>(), width);
      for (std::size_t i = 0; i < some.size(); i += key_stretch) {
        finder.find(words.as<std::uint64_t>() + i * width,
                    some.subspan(i, std::min(key_stretch, some.size() - i)));
      }
    }
    row += some.size();
  }
  if constexpr (!std::is_const_v<Table>) {
    table.size_ = finder.size();
  }
  return numbers;
}

// If the keys come in long runs, only the first of each is looked up.
template <class Table>
RowList KeyTable::look_up(Table& table, const Batch& keys) {
  const SortKeys columns = leading_keys(table.types_.size());
  if (!seems_to_run(keys, columns)) {
    return look_up_each(table, keys);
  }
  RowList starts = key_starts(keys, columns);
  const RowList of_runs = look_up_each(table, take(keys, starts));
  RowList numbers(keys.rows());
  starts.push_back(static_cast<std::uint32_t>(keys.rows()));
  for (std::size_t run = 0; run < of_runs.size(); ++run) {
    std::fill(numbers.begin() + starts[run], numbers.begin() + starts[run + 1], of_runs[run]);
  }
  return numbers;
}

template <class Table>
RowList KeyTable::look_up_each(Table& table, const Batch& keys) {
  switch (table.width_) {
    case 2: return look_up_rows<2>(table, keys);
    case 3: return look_up_rows<3>(table, keys);
    case 4: return look_up_rows<4>(table, keys);
    case 5: return look_up_rows<5>(table, keys);
    default: return look_up_rows<0>(table, keys);
  }
}

Buffer KeyTable::empty_slots(std::size_t count) {
  Buffer slots(count * sizeof(Slot));
  std::fill_n(slots.as<Slot>(), count, Slot{});
  return slots;
}

void KeyTable::make_slots(std::size_t most_keys) {
  const std::span old = slots();
  if (2 * most_keys <= old.size()) {
    return;
  }
  const Buffer kept = std::exchange(slots_, empty_slots(std::bit_ceil(2 * most_keys)));
  for (const Slot& slot : old) {
    if (slot.number != missing) {
      place(slot);
    }
  }
}

void KeyTable::place(Slot slot) {
  const auto is_sought = [](std::uint32_t) { return false; };
  slots()[probe(slots().data(), slots().size() - 1, slot.hash, slot.hash, is_sought)] = slot;
}

void KeyTable::index_anew() {
  slots_ = empty_slots(dense_.is_in_use() ? 0 : std::bit_ceil(2 * size_ + 16));
  for (std::uint32_t number = 0; number < size_; ++number) {
    const std::uint64_t* key = keys_.as<std::uint64_t>() + number * width_;
    if (dense_.is_in_use()) {
      dense_.number_of(key[0], key[1] != 0) = number;
    } else {
      place({hash_words(key, width_), number});
    }
  }
}

RowList KeyTable::insert_densely(const Column& keys) {
  const std::uint64_t* values = Storage::words(keys);
  const std::uint8_t* nulls = keys.may_have_nulls() ? Storage::nulls(keys) : nullptr;
  auto* const stored = keys_.as<std::uint64_t>();
  RowList numbers(keys.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const bool is_null = nulls != nullptr && nulls[row] != 0;
    std::uint32_t& number = dense_.number_of(values[row], is_null);
    if (number == missing) {
      stored[2 * size_] = values[row];
      stored[2 * size_ + 1] = is_null ? 1 : 0;
      number = static_cast<std::uint32_t>(size_++);
    }
    numbers[row] = number;
  }
  return numbers;
}

RowList KeyTable::insert(const Batch& keys) {
  const std::size_t most = size_ + keys.rows();
  if (most >= missing / 2) {
    throw Error("one thread's table has more than the limit of 2^31 keys");
  }
  if (keys.rows() == 0) {
    return {};
  }
  keys_.resize(most * width_ * sizeof(std::uint64_t));
  if (DenseKeys::suits(types_) && dense_.admit(keys[0], most)) {
    index_anew();
  }
  if (dense_.is_in_use()) {
    return insert_densely(keys[0]);
  }
  make_slots(most);
  return look_up(*this, keys);
}

RowList KeyTable::find(const Batch& keys) const {
  return dense_.is_in_use() && keys.rows() != 0 ? dense_.find(keys[0]) : look_up(*this, keys);
}

std::size_t KeyTable::bytes() const {
  std::size_t total = size_ * width_ * sizeof(std::uint64_t) +
                      (dense_.is_in_use() ? dense_.bytes() : size_ * 3 * sizeof(Slot));
  for (const TextDictionary& dictionary : dictionaries_) {
    total += dictionary.bytes();
  }
  return total;
}

Batch KeyTable::keys() const {
  Batch batch(size_);
  const auto* keys = keys_.as<std::uint64_t>();
  std::size_t word = 0;
  for (std::size_t index = 0; index < types_.size(); ++index) {
    Column column = Storage::uninitialized(types_[index], size_);
    const std::size_t words = words_per_row(types_[index]);
    for (std::size_t row = 0; row < size_; ++row) {
      const std::uint64_t* key = keys + row * width_;
      Storage::words(column)[row * words] = key[word];
      Storage::words(column)[row * words + words - 1] = key[word + words - 1];
      if ((key[width_ - 1] >> index & 1) != 0) {
        column.set_null(row);
      }
    }
    Storage::heap(column) = dictionaries_[index].heap();
    batch.add(std::move(column));
    word += words;
  }
  return batch;
}

}  // namespace quern::detail
