#include "formats/parquet/write/dictionary.h"

#include <algorithm>
#include <bit>

#include "columns/dictionary.h"
#include "columns/storage.h"

namespace quern::detail::parquet {
namespace {

constexpr std::uint64_t golden = 0x9E37'79B9'7F4A'7C15;

struct WordKey {
  using Value = std::uint64_t;

  static WordKey of(const Column& column, std::size_t row) { return {Storage::words(column)[row]}; }
  std::uint64_t hash() const { return (word ^ word >> 32) * golden; }
  Value value() const { return word; }
  bool operator==(const WordKey&) const = default;

  std::uint64_t word;
};

/// A short text is all in the words of its cell.
struct TextKey {
  using Value = std::string_view;

  static TextKey of(const Column& column, std::size_t row) {
    const TextCell& cell = Storage::cells(column)[row];
    const std::uint64_t* words = Storage::words(column) + 2 * row;
    return {words[0], cell.is_inline() ? words[1] : 0,
            cell.view(Storage::heap(column).data()).data()};
  }
  bool is_short() const { return static_cast<std::uint32_t>(first) <= TextCell::inline_bytes; }
  std::uint64_t hash() const {
    return is_short() ? WordKey{first * golden + second}.hash() : hash_text(value());
  }
  Value value() const { return {bytes, static_cast<std::uint32_t>(first)}; }
  bool operator==(const TextKey& other) const {
    return first == other.first && second == other.second &&
           (is_short() || bytes == other.bytes || same_long_text(value(), other.value()));
  }

  std::uint64_t first;
  std::uint64_t second;
  const char* bytes;
};

/// Numbers keys in the order in which they first come.
template <class Key>
class KeyNumbers {
 public:
  /// For up to `most` keys.
  void reset(std::size_t most) {
    const std::size_t slots = std::bit_ceil(2 * most + 2);
    shift_ = 64 - std::countr_zero(slots);
    slots_.assign(slots, 0);
    keys_.resize(most + 1);
    count_ = 0;
  }

  std::span<const Key> keys() const { return std::span(keys_).subspan(1, count_); }

  /// Of the rows of `column` that are not null. Returns the end of the codes.
  std::uint32_t* number(const Column& column, std::uint32_t* codes) {
    std::uint32_t* const slots = slots_.data();
    Key* const keys = keys_.data();
    const std::size_t mask = slots_.size() - 1;
    const int shift = shift_;
    const std::uint8_t* nulls = column.may_have_nulls() ? Storage::nulls(column) : nullptr;
    std::uint32_t count = count_;
    for (std::size_t row = 0, rows = column.size(); row < rows; ++row) {
      if (nulls != nullptr && nulls[row] != 0) {
        continue;
      }
      const Key key = Key::of(column, row);
      std::size_t slot = key.hash() >> shift;
      while (slots[slot] != 0 && keys[slots[slot]] != key) {
        slot = (slot + 1) & mask;
      }
      if (slots[slot] == 0) {
        keys[slots[slot] = ++count] = key;
      }
      *codes++ = slots[slot] - 1;
    }
    count_ = count;
    return codes;
  }

 private:
  RowList slots_;
  std::vector<Key> keys_;  // from 1
  int shift_ = 0;
  std::uint32_t count_ = 0;
};

// It gives up once half the rows are distinct, or nearly all of many first ones.
template <class Key>
bool find_codes(std::span<const Batch> pieces, std::size_t column,
                Coded<typename Key::Value>& out) {
  constexpr std::size_t telling_rows = 16 << 10;
  std::size_t rows = 0;
  std::size_t longest = 0;
  for (const Batch& piece : pieces) {
    rows += piece.rows();
    longest = std::max(longest, piece.rows());
  }
  thread_local KeyNumbers<Key> numbers;
  numbers.reset(rows / 2 + longest);
  out.codes.resize(rows);
  std::size_t done = 0;
  for (const Batch& piece : pieces) {
    done = static_cast<std::size_t>(numbers.number(piece[column], out.codes.data() + done) -
                                    out.codes.data());
    const std::size_t distinct = numbers.keys().size();
    if (distinct > rows / 2 || (done >= telling_rows && distinct > done - done / 32)) {
      return false;
    }
  }
  out.codes.resize(done);
  out.values.resize(numbers.keys().size());
  std::ranges::transform(numbers.keys(), out.values.begin(), &Key::value);
  return true;
}

template <class Key>
void code_values(std::span<const Batch> pieces, std::size_t column,
                 Coded<typename Key::Value>& out) {
  if (pieces[0][column].type() != Type::Bool && find_codes<Key>(pieces, column, out)) {
    return;
  }
  out.codes.clear();
  out.values.clear();
  for (const Batch& piece : pieces) {
    const Column& values = piece[column];
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!values.is_null(row)) {
        out.values.push_back(Key::of(values, row).value());
      }
    }
  }
}

}  // namespace

void code_words(std::span<const Batch> pieces, std::size_t column, Coded<std::uint64_t>& out) {
  code_values<WordKey>(pieces, column, out);
}

void code_texts(std::span<const Batch> pieces, std::size_t column, Coded<std::string_view>& out) {
  code_values<TextKey>(pieces, column, out);
}

}  // namespace quern::detail::parquet
