#include "columns/packed_words.h"

#include <array>
#include <bit>

namespace quern::detail {
namespace {

using Word = std::uint64_t;

/// The bits that vary, as a field in each half of the word. Packed, the upper follows the lower.
class Packing {
 public:
  explicit Packing(Word varying) {
    const auto low = static_cast<std::uint32_t>(varying);
    const auto high = static_cast<std::uint32_t>(varying >> 32);
    low_shift_ = std::countr_zero(low) % 32;
    const int high_start = std::countr_zero(high) % 32;
    const int low_bits = 32 - std::countl_zero(low >> low_shift_);
    const int high_bits = 32 - std::countl_zero(high >> high_start);
    high_shift_ = 32 + high_start - low_bits;
    low_mask_ = (Word{1} << low_bits) - 1;
    high_mask_ = ((Word{1} << high_bits) - 1) << low_bits;
    bytes_ = static_cast<std::size_t>(low_bits + high_bits + 7) / 8;
  }

  std::size_t bytes() const { return bytes_; }
  Word pack(Word word) const {
    return (word >> low_shift_ & low_mask_) | (word >> high_shift_ & high_mask_);
  }
  Word unpack(Word packed) const {
    return (packed & low_mask_) << low_shift_ | (packed & high_mask_) << high_shift_;
  }

 private:
  int low_shift_;
  int high_shift_;
  Word low_mask_;
  Word high_mask_;
  std::size_t bytes_;
};

// Words of which 7 bytes vary are copied whole.
bool stays_whole(const Packing& packing, std::size_t stride) {
  return packing.bytes() >= sizeof(Word) - 1 && stride == 1;
}

}  // namespace

// Each value is moved as a whole word, so the last needs room after it.
void put_words(Bytes& out, const Word* words, std::size_t count, std::size_t stride) {
  Word in_all = ~Word{0};
  Word in_any = 0;
  const auto look_at_all = [&](auto step) {
    for (std::size_t i = 0; i < count; ++i) {
      in_all &= words[i * step];
      in_any |= words[i * step];
    }
  };
  // With a step that it knows, the compiler makes vector code.
  stride == 1 ? look_at_all(std::integral_constant<std::size_t, 1>()) : look_at_all(stride);
  put(out, std::array{in_all, in_any});
  const Packing packing(in_all ^ in_any);
  if (stays_whole(packing, stride)) {
    out.append(reinterpret_cast<const char*>(words), count * sizeof(Word));
  } else if (packing.bytes() != 0) {
    const std::size_t start = out.size();
    out.resize(start + count * packing.bytes() + sizeof(Word));
    char* next = &out[start];
    for (std::size_t i = 0; i < count; ++i, next += packing.bytes()) {
      const Word packed = packing.pack(words[i * stride]);
      std::memcpy(next, &packed, sizeof packed);
    }
  }
}

void skip_words(WireReader& in, std::size_t count, std::size_t stride) {
  const auto [in_all, in_any] = in.get<std::array<Word, 2>>();
  const Packing packing(in_all ^ in_any);
  in.next(stays_whole(packing, stride) ? count * sizeof(Word)
          : packing.bytes() == 0       ? 0
                                       : count * packing.bytes() + sizeof(Word));
}

void get_words(WireReader& in, Word* words, std::size_t count, std::size_t stride) {
  const auto [in_all, in_any] = in.get<std::array<Word, 2>>();
  const Packing packing(in_all ^ in_any);
  if (stays_whole(packing, stride)) {
    in.next(count * sizeof(Word)).copy(reinterpret_cast<char*>(words), count * sizeof(Word));
  } else if (packing.bytes() == 0) {
    for (std::size_t i = 0; i < count; ++i) {
      words[i * stride] = in_all;
    }
  } else {
    const char* next = in.next(count * packing.bytes() + sizeof(Word)).data();
    for (std::size_t i = 0; i < count; ++i, next += packing.bytes()) {
      Word packed = 0;
      std::memcpy(&packed, next, sizeof packed);
      words[i * stride] = in_all | packing.unpack(packed);
    }
  }
}

}  // namespace quern::detail
