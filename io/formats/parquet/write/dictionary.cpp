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

  static WordKey of(const std::uint64_t* words, const char* /*heap*/, std::size_t row) {
    return {words[row]};
  }
  std::uint64_t hash() const { return (word ^ word >> 32) * golden; }
  Value value() const { return word; }
  bool operator==(const WordKey&) const = default;

  std::uint64_t word;
};

/// A short text is all in the words of its cell.
struct TextKey {
  using Value = std::string_view;

  static TextKey of(const std::uint64_t* words, const char* heap, std::size_t row) {
    const TextCell& cell = reinterpret_cast<const TextCell*>(words)[row];
    return {words[2 * row], cell.is_inline() ? words[2 * row + 1] : 0, cell.view(heap).data()};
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
  void clear() {
    slots_.clear();
    count_ = 0;
  }

  std::span<const Key> keys() const { return std::span(keys_).subspan(1, count_); }

  /// Of the rows of `column` that are not null. Returns the end of the codes.
  std::uint32_t* number(const Column& column, std::uint32_t* codes) {
    constexpr std::size_t stretch = 512;
    for (std::size_t first = 0; first < column.size(); first += stretch) {
      make_room(count_ + stretch);
      codes = number(column, first, std::min(first + stretch, column.size()), codes);
    }
    return codes;
  }

 private:
  // The slots grow with the keys, so that those of few stay in the cache.
  void make_room(std::size_t most) {
    if (3 * most <= slots_.size()) {
      return;
    }
    slots_.assign(std::bit_ceil(8 * most), 0);
    shift_ = 64 - std::countr_zero(slots_.size());
    keys_.resize(std::max(keys_.size(), slots_.size() / 3 + 1));
    for (std::uint32_t number = 1; number <= count_; ++number) {
      std::size_t slot = keys_[number].hash() >> shift_;
      while (slots_[slot] != 0) {
        slot = (slot + 1) & (slots_.size() - 1);
      }
      slots_[slot] = number;
    }
  }

  std::uint32_t* number(const Column& column, std::size_t begin, std::size_t end,
                        std::uint32_t* codes) {
    std::uint32_t* const slots = slots_.data();
    Key* const keys = keys_.data();
    const std::size_t mask = slots_.size() - 1;
    const int shift = shift_;
    const std::uint8_t* nulls = column.may_have_nulls() ? Storage::nulls(column) : nullptr;
    const std::uint64_t* words = Storage::words(column);
    const char* heap = Storage::heap(column).data();
    std::uint32_t count = count_;
    for (std::size_t row = begin; row < end; ++row) {
      if (nulls != nullptr && nulls[row] != 0) {
        continue;
      }
      const Key key = Key::of(words, heap, row);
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

  RowList slots_;
  std::vector<Key> keys_ = std::vector<Key>(1);  // from 1
  int shift_ = 0;
  std::uint32_t count_ = 0;
};

// It gives up once half the rows are distinct, or nearly all of many first ones.
template <class Key>
bool find_codes(std::span<const Batch> pieces, std::size_t column,
                Coded<typename Key::Value>& out) {
  constexpr std::size_t telling_rows = 16 << 10;
  std::size_t rows = 0;
  for (const Batch& piece : pieces) {
    rows += piece.rows();
  }
  thread_local KeyNumbers<Key> numbers;
  numbers.clear();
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
        out.values.push_back(
            Key::of(Storage::words(values), Storage::heap(values).data(), row).value());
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
