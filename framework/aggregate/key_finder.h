#pragma once

// The search among a key table's slots, for keys that are each `width` words.

#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <utility>

#include "aggregate/dense_keys.h"
#include "aggregate/row_order.h"

namespace quern::detail {

/// The most keys that are sought at once.
constexpr std::size_t key_stretch = 64;

inline bool same_words(const std::uint64_t* a, const std::uint64_t* b, std::size_t width) {
  std::uint64_t difference = 0;
  for (std::size_t i = 0; i < width; ++i) {
    difference |= a[i] ^ b[i];
  }
  return difference == 0;
}

// One wide product for each two words. The last word, of the nulls, is the seed.
inline std::uint32_t hash_words(const std::uint64_t* words, std::size_t width) {
  std::uint64_t hash = words[width - 1];
  for (std::size_t i = 0; i + 1 < width; i += 2) {
    const std::uint64_t second = i + 2 < width ? words[i + 1] : 0;
    const std::uint64_t a = words[i] ^ 0x243F'6A88'85A3'08D3;
    const std::uint64_t b = second ^ hash ^ 0x9E37'79B9'7F4A'7C15;
    // Of one product, g++ 12 would keep both halves in memory.
    hash = static_cast<std::uint64_t>(__extension__ static_cast<unsigned __int128>(a) * b >> 64) ^
           a * b;
  }
  return static_cast<std::uint32_t>(hash ^ hash >> 32);
}

// Hashes keys, and fetches their slots.
template <class Slot>
[[gnu::always_inline]] inline void hash_ahead(const std::uint64_t* first, std::size_t width,
                                              std::span<Slot> slots,
                                              std::span<std::uint32_t> hashes) {
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    hashes[i] = hash_words(first + i * width, width);
    __builtin_prefetch(&slots[hashes[i] & (slots.size() - 1)]);
  }
}

// Most known keys lie in their own slot, and are found here without a branch. Returns a bit for
// each of the other rows: with a list, each row would wait for the place where the one before is
// stored. `last` is the number of the last known key.
template <class Slot>
[[gnu::always_inline]] inline std::uint64_t find_likely(const std::uint64_t* first,
                                                        std::size_t width, std::span<Slot> slots,
                                                        const std::uint64_t* known,
                                                        std::uint32_t last,
                                                        std::span<const std::uint32_t> hashes,
                                                        std::uint32_t* numbers) {
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    numbers[i] = std::min(slots[hashes[i] & (slots.size() - 1)].number, last);
    __builtin_prefetch(known + numbers[i] * width);
  }
  std::uint64_t open = 0;
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    open |= std::uint64_t{!same_words(first + i * width, known + numbers[i] * width, width)} << i;
  }
  return open;
}

// Of the numbers that are missing, or neither repeat the one before nor follow it.
inline std::size_t count_leaps(RowSpan numbers) {
  std::size_t leaps = 0;
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    leaps += std::uint32_t{numbers[i] - numbers[i - 1] > 1} |
             std::uint32_t{numbers[i] == DenseKeys::missing};
  }
  return leaps;
}

// The slot of the key whose number `is_sought`, or else the empty one where it belongs. It looks
// from the slot `from`.
template <class Slot, class IsSought>
std::size_t probe(const Slot* slots, std::size_t mask, std::uint32_t hash, std::size_t from,
                  IsSought is_sought) {
  std::size_t at = from & mask;
  while (slots[at].number != DenseKeys::missing &&
         (slots[at].hash != hash || !is_sought(slots[at].number))) {
    at = (at + 1) & mask;
  }
  return at;
}

// As `find_likely` for a table that outgrows the cache. It fetches only keys that have the right
// hash, and all of those before it compares any. A row that has none is `missing`, and not open.
// `stops` get the slots from which to look further.
template <class Slot>
[[gnu::always_inline]] inline std::uint64_t find_far(const std::uint64_t* first, std::size_t width,
                                                     std::span<Slot> slots,
                                                     const std::uint64_t* known,
                                                     std::span<const std::uint32_t> hashes,
                                                     std::uint32_t* numbers, std::uint32_t* stops) {
  const std::size_t mask = slots.size() - 1;
  // All rows take one step at a time, since no CPU could foresee how many each needs.
  const auto goes_on = [&](std::size_t i, std::uint32_t step) {
    const Slot slot = slots[(stops[i] = hashes[i] + step) & mask];
    numbers[i] = slot.number;
    return std::uint64_t{slot.number != DenseKeys::missing} & std::uint64_t{slot.hash != hashes[i]};
  };
  std::uint64_t going = 0;
  for (std::size_t i = hashes.size(); i-- != 0;) {
    going = 2 * going + goes_on(i, 0);
  }
  for (std::uint32_t step = 1; going != 0; ++step) {
    for (std::uint64_t rest = std::exchange(going, 0); rest != 0; rest &= rest - 1) {
      going |=
          rest & (0 - rest) & (0 - goes_on(static_cast<std::size_t>(std::countr_zero(rest)), step));
    }
  }
  std::uint64_t found = 0;
  for (std::size_t i = hashes.size(); i-- != 0;) {
    found = 2 * found + std::uint64_t{numbers[i] != DenseKeys::missing};
  }
  for (std::uint64_t rest = found; rest != 0; rest &= rest - 1) {
    __builtin_prefetch(known + numbers[std::countr_zero(rest)] * width);
  }
  std::uint64_t open =
      std::is_const_v<Slot> ? 0 : ~found & ~std::uint64_t{0} >> (64 - hashes.size());
  for (; found != 0; found &= found - 1) {
    const auto i = static_cast<std::size_t>(std::countr_zero(found));
    if (!same_words(first + i * width, known + numbers[i] * width, width)) [[unlikely]] {
      open |= std::uint64_t{1} << i;
    }
  }
  return open;
}

/// Numbers keys, and adds new ones unless its slots are const. A `Width` of 0 stands for any.
///
/// Price files come in runs of one key, or in cycles through the same keys. So the previous row's
/// key and those numbered after it are tried before the hash. Where that mostly fails, the slots of
/// a stretch of rows are fetched ahead, so that their cache misses overlap.
template <std::size_t Width, class Slot>
class KeyFinder {
 public:
  using Word = std::conditional_t<std::is_const_v<Slot>, const std::uint64_t, std::uint64_t>;

  /// The table has `size` keys, and room for all that may come.
  KeyFinder(std::span<Slot> slots, Word* keys, std::size_t width, std::size_t size)
      : slots_(slots), keys_(keys), width_(width), size_(size) {}

  [[gnu::always_inline]] void find(const std::uint64_t* first, std::span<std::uint32_t> numbers) {
    is_sweeping_ = false;
    std::size_t done = 0;
    if (std::exchange(surprises_, 0) <= key_stretch / 4 || size_ == 0) {
      if (previous_ + numbers.size() < size_ &&
          std::memcmp(first, key(previous_ + 1), numbers.size() * width() * sizeof *first) == 0) {
        return sweep(numbers);
      }
      done = by_guess(first, numbers);
    }
    if (done != numbers.size()) {
      by_hash(first + done * width(), numbers.subspan(done));
    }
  }

  /// The next `count` keys, if the last ones came in their order; or else a null pointer.
  const std::uint64_t* next_in_sweep(std::size_t count) const {
    return is_sweeping_ && previous_ + count < size_ ? key(previous_ + 1) : nullptr;
  }

  /// Numbers rows that have the keys after the last one found.
  void sweep(std::span<std::uint32_t> numbers) {
    std::iota(numbers.begin(), numbers.end(), static_cast<std::uint32_t>(previous_ + 1));
    previous_ += numbers.size();
    is_sweeping_ = true;
  }

  std::size_t size() const { return size_; }

 private:
  std::size_t width() const { return Width != 0 ? Width : width_; }
  bool is_far() const { return are_far(slots_.size() / 16); }
  Word* key(std::size_t number) const { return keys_ + number * width(); }

  [[gnu::always_inline]] std::uint32_t find_one(const std::uint64_t* words, std::uint32_t hash,
                                                std::uint32_t from) {
    Slot& slot =
        slots_[probe(slots_.data(), slots_.size() - 1, hash, from,
                     [&](std::size_t number) { return same_words(words, key(number), width()); })];
    if constexpr (!std::is_const_v<Slot>) {
      if (slot.number == DenseKeys::missing) {
        std::memcpy(key(size_), words, width() * sizeof *words);
        slot = {hash, static_cast<std::uint32_t>(size_++)};
      }
    }
    return slot.number;
  }

  // Returns how many it has numbered: all, unless its first few guesses are wrong.
  [[gnu::always_inline]] std::size_t by_guess(const std::uint64_t* words,
                                              std::span<std::uint32_t> numbers) {
    constexpr std::size_t few = 4;
    for (std::size_t i = 0; i < numbers.size(); ++i, words += width()) {
      if (previous_ + 1 < size_ && same_words(words, key(previous_ + 1), width())) {
        ++previous_;
      } else if (previous_ >= size_ || !same_words(words, key(previous_), width())) {
        if (surprises_++ == i && i == few && size_ != 0) {
          return i;
        }
        const std::uint32_t hash = hash_words(words, width());
        previous_ = find_one(words, hash, hash);
      }
      numbers[i] = static_cast<std::uint32_t>(previous_);
    }
    return numbers.size();
  }

  [[gnu::always_inline]] void by_hash(const std::uint64_t* first,
                                      std::span<std::uint32_t> numbers) {
    std::array<std::uint32_t, key_stretch> room;
    const std::span hashes = std::span(room).first(numbers.size());
    hash_ahead(first, width(), slots_, hashes);
    std::array<std::uint32_t, key_stretch> stops;
    std::uint64_t open =
        is_far() ? find_far(first, width(), slots_, keys_, hashes, numbers.data(), stops.data())
                 : find_likely(first, width(), slots_, keys_, static_cast<std::uint32_t>(size_ - 1),
                               hashes, numbers.data());
    const std::size_t known = size_;
    for (; open != 0; open &= open - 1) {
      const auto i = static_cast<std::size_t>(std::countr_zero(open));
      numbers[i] = find_one(first + i * width(), hashes[i], is_far() ? stops[i] : hashes[i]);
    }
    surprises_ = size_ - known + count_leaps(numbers);
    previous_ = numbers.back();
  }

  std::span<Slot> slots_;
  Word* keys_;
  std::size_t width_;
  std::size_t size_;
  std::size_t previous_ = 0;
  std::size_t surprises_ = 0;
  bool is_sweeping_ = false;
};

}  // namespace quern::detail
