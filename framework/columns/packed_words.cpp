// The packed values of 5 bytes, say, are an array of their low 4 bytes and then one of the fifth.
// So the loops are plain, and the compiler vectorizes them once for each instruction set.

#include "columns/packed_words.h"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "columns/packed_words.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

using Word = std::uint64_t;

/// Of some words.
struct SetBits {
  Word in_all = ~Word{0};
  Word in_any = 0;
};

/// The bits that vary, as a field in each half of the word. Packed, the upper follows the lower.
class Packing {
 public:
  explicit Packing(SetBits bits) : fixed_(bits.in_all) {
    const auto low = static_cast<std::uint32_t>(bits.in_all ^ bits.in_any);
    const auto high = static_cast<std::uint32_t>((bits.in_all ^ bits.in_any) >> 32);
    low_shift_ = std::countr_zero(low) % 32;
    const int high_start = std::countr_zero(high) % 32;
    const int low_bits = 32 - std::countl_zero(low >> low_shift_);
    const int high_bits = 32 - std::countl_zero(high >> high_start);
    high_shift_ = 32 + high_start - low_bits;
    low_mask_ = (Word{1} << low_bits) - 1;
    high_mask_ = ((Word{1} << high_bits) - 1) << low_bits;
    bytes_ = static_cast<std::size_t>(low_bits + high_bits + 7) / 8;
  }

  std::size_t bytes() const { return bytes_ == 7 ? 8 : bytes_; }
  Word pack(Word word) const {
    return (word >> low_shift_ & low_mask_) | (word >> high_shift_ & high_mask_);
  }
  Word unpack(Word packed) const {
    return fixed_ | (packed & low_mask_) << low_shift_ | (packed & high_mask_) << high_shift_;
  }

 private:
  Word fixed_;
  int low_shift_;
  int high_shift_;
  Word low_mask_;
  Word high_mask_;
  std::size_t bytes_;
};

// Calls `visit` for each array that values of so many bytes have, with a value of its type and how
// many of their bytes the arrays before it hold.
template <std::size_t Size, class Visit>
HWY_INLINE void for_arrays(Visit visit) {
  if constexpr (Size == 8) {
    visit(Word(), 0U);
  }
  if constexpr ((Size & 4) != 0) {
    visit(std::uint32_t(), 0U);
  }
  if constexpr ((Size & 2) != 0) {
    visit(std::uint16_t(), Size & 4);
  }
  if constexpr ((Size & 1) != 0) {
    visit(std::uint8_t(), Size & 6);
  }
}

template <class Work>
HWY_INLINE void with_size(std::size_t size, Work work) {
  switch (size) {
    case 0: return work(std::integral_constant<std::size_t, 0>());
    case 1: return work(std::integral_constant<std::size_t, 1>());
    case 2: return work(std::integral_constant<std::size_t, 2>());
    case 3: return work(std::integral_constant<std::size_t, 3>());
    case 4: return work(std::integral_constant<std::size_t, 4>());
    case 5: return work(std::integral_constant<std::size_t, 5>());
    case 6: return work(std::integral_constant<std::size_t, 6>());
    default: return work(std::integral_constant<std::size_t, 8>());
  }
}

/// Some of the rows.
struct Stretch {
  std::size_t first;
  std::size_t count;
  std::size_t of_rows;
};

void pack(const Packing packing, const Word* HWY_RESTRICT words, Stretch rows,
          char* HWY_RESTRICT out) {
  with_size(packing.bytes(), [=](auto size) HWY_ATTR {
    for_arrays<size>([=](auto part, std::size_t before) HWY_ATTR {
      char* const array = out + before * rows.of_rows + rows.first * sizeof part;
      for (std::size_t i = 0; i < rows.count; ++i) {
        part = static_cast<decltype(part)>(packing.pack(words[i]) >> 8 * before);
        __builtin_memcpy(array + i * sizeof part, &part, sizeof part);
      }
    });
  });
}

void unpack(const Packing packing, const char* HWY_RESTRICT in, Stretch rows, std::size_t step,
            Word* HWY_RESTRICT words) {
  with_size(packing.bytes(), [=](auto size) HWY_ATTR {
    const auto word_at = [=](std::size_t row) HWY_ATTR {
      Word packed = 0;
      for_arrays<size>([&](auto part, std::size_t before) HWY_ATTR {
        __builtin_memcpy(&part, in + before * rows.of_rows + row * sizeof part, sizeof part);
        packed |= Word{part} << 8 * before;
      });
      return packing.unpack(packed);
    };
    for (std::size_t i = 0; step == 1 && i < rows.count; ++i) {
      words[i] = word_at(rows.first + i);
    }
    for (std::size_t i = 0; step != 1 && i < rows.count; ++i) {
      words[i] = word_at(rows.first + i * step);
    }
  });
}

template <std::size_t Width>
std::array<SetBits, Width> set_bits(const Word* words, std::size_t rows) {
  std::array<SetBits, Width> bits;
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t word = 0; word < Width; ++word) {
      bits[word].in_all &= words[i * Width + word];
      bits[word].in_any |= words[i * Width + word];
    }
  }
  return bits;
}

char* lengthen(Bytes& out, std::size_t bytes) {
  out.resize(out.size() + bytes);
  return out.data() + out.size() - bytes;
}

// Rows of two words are taken apart, and put together, so many at a time.
constexpr std::size_t stretch = 256;
using Halves = std::array<std::array<Word, stretch>, 2>;

void put_rows(Bytes& out, const Word* words, std::size_t rows, std::size_t width) {
  if (width == 1) {
    const std::array bits = set_bits<1>(words, rows);
    const Packing packing(bits[0]);
    put(out, bits);
    pack(packing, words, {0, rows, rows}, lengthen(out, rows * packing.bytes()));
    return;
  }
  const std::array bits = set_bits<2>(words, rows);
  const Packing first(bits[0]);
  const Packing second(bits[1]);
  put(out, bits);
  char* const arrays = lengthen(out, rows * (first.bytes() + second.bytes()));
  Halves halves;
  for (std::size_t done = 0; done < rows; done += stretch) {
    const Stretch some{done, std::min(stretch, rows - done), rows};
    for (std::size_t i = 0; i < some.count; ++i) {
      halves[0][i] = words[2 * (done + i)];
      halves[1][i] = words[2 * (done + i) + 1];
    }
    pack(first, halves[0].data(), some, arrays);
    pack(second, halves[1].data(), some, arrays + rows * first.bytes());
  }
}

void get_rows(WireReader& in, Word* words, std::size_t rows, std::size_t width, Stride chosen) {
  const Packing first(in.get<SetBits>());
  const Packing second(width == 2 ? in.get<SetBits>() : SetBits{0, 0});
  const char* const arrays = in.next(rows * (first.bytes() + second.bytes())).data();
  if (width == 1) {
    unpack(first, arrays, {chosen.first, chosen.count, rows}, chosen.step, words);
    return;
  }
  Halves halves;
  for (std::size_t done = 0; done < chosen.count; done += stretch) {
    const Stretch some{chosen.first + done * chosen.step, std::min(stretch, chosen.count - done),
                       rows};
    unpack(first, arrays, some, chosen.step, halves[0].data());
    unpack(second, arrays + rows * first.bytes(), some, chosen.step, halves[1].data());
    for (std::size_t i = 0; i < some.count; ++i) {
      words[2 * (done + i)] = halves[0][i];
      words[2 * (done + i) + 1] = halves[1][i];
    }
  }
}

}  // namespace
}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(put_rows);
HWY_EXPORT(get_rows);

void put_words(Bytes& out, const std::uint64_t* words, std::size_t rows, std::size_t width) {
  if (rows != 0) {
    HWY_DYNAMIC_DISPATCH(put_rows)(out, words, rows, width);
  }
}

void get_words(WireReader& in, std::uint64_t* words, std::size_t rows, std::size_t width,
               Stride chosen) {
  if (rows != 0) {
    HWY_DYNAMIC_DISPATCH(get_rows)(in, words, rows, width, chosen);
  }
}

}  // namespace quern::detail
#endif
