// Chunks of 64 bytes of text, to masks and to the offsets of their borders. It is included once for
// each instruction set, after Highway.

#if defined(QUERN_CSV_CHUNKS) == defined(HWY_TARGET_TOGGLE)
#ifdef QUERN_CSV_CHUNKS
#undef QUERN_CSV_CHUNKS
#else
#define QUERN_CSV_CHUNKS
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#undef QUERN_HAS_CHUNKS
#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
#define QUERN_HAS_CHUNKS

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Bits = std::uint64_t;

constexpr hn::CappedTag<std::uint8_t, 64> bytes;
using Bytes = hn::Vec<decltype(bytes)>;

HWY_INLINE auto load_bytes(const char* text) {
  return hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(text));
}

HWY_INLINE auto matches(const char* text, char wanted) {
  return load_bytes(text) == hn::Set(bytes, static_cast<std::uint8_t>(wanted));
}

HWY_INLINE Bits find(const char* chunk, char wanted) {
  Bits all = 0;
  for (std::size_t i = 0; i < 64; i += hn::Lanes(bytes)) {
    Bits part = 0;
    hn::StoreMaskBits(bytes, matches(chunk + i, wanted), reinterpret_cast<std::uint8_t*>(&part));
    all |= part << i;
  }
  return all;
}

// Whether it has no quote, CR or space.
HWY_INLINE bool is_plain(const char* chunk, char quote) {
  auto found = hn::FirstN(bytes, 0);
  for (const char* text = chunk; text < chunk + 64; text += hn::Lanes(bytes)) {
    found = hn::Or(hn::Or(found, matches(text, quote)),
                   hn::Or(matches(text, '\r'), matches(text, ' ')));
  }
  return hn::AllFalse(bytes, found);
}

#if HWY_TARGET == HWY_AVX2
// For each byte, the places of its set bits.
alignas(32) constexpr auto places_of_bits = [] {
  std::array<std::array<std::uint32_t, 8>, 256> places{};
  for (std::uint32_t byte = 0; byte < places.size(); ++byte) {
    for (std::uint32_t rest = byte, i = 0; rest != 0; rest &= rest - 1) {
      places[byte][i++] = static_cast<std::uint32_t>(std::countr_zero(rest));
    }
  }
  return places;
}();

// Of a known constant, g++ 12 would make many multiples, and make them anew in each turn of a loop.
template <class Vector>
HWY_INLINE Vector opaque(Vector constant) {
  asm("" : "+x"(constant.raw));
  return constant;
}
#endif

// Appends `base` plus the place of each bit. It writes up to 16 more, to save on branches.
HWY_INLINE std::uint32_t* flatten(Bits bits, std::uint32_t base, std::uint32_t* out) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  constexpr hn::ScalableTag<std::uint32_t> u32;
  constexpr hn::Rebind<std::uint8_t, decltype(u32)> sixteen;
  // Highway 1.0 widens bytes to compress them.
  const hn::Vec<decltype(bytes)> places{_mm512_maskz_compress_epi8(bits, hn::Iota(bytes, 0).raw)};
  hn::StoreU(hn::PromoteTo(u32, hn::LowerHalf(hn::LowerHalf(places))) + hn::Set(u32, base), u32,
             out);
  const std::size_t count = hwy::PopCount(bits);
  if (count > 16) {
    std::array<std::uint8_t, 64> all{};
    hn::StoreU(places, bytes, all.data());
    for (std::size_t i = 16; i < count; i += 16) {
      hn::StoreU(hn::PromoteTo(u32, hn::LoadU(sixteen, &all[i])) + hn::Set(u32, base), u32,
                 out + i);
    }
  }
  return out + count;
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  constexpr hn::ScalableTag<std::uint32_t> u32;
  auto offsets = hn::Iota(u32, 0) + hn::Set(u32, base);
  for (std::size_t i = 0; i < 64; i += 16) {
    const auto part = static_cast<std::uint16_t>(bits >> i);
    hn::StoreU(hn::CompressBits(offsets, reinterpret_cast<const std::uint8_t*>(&part)), u32, out);
    out += std::popcount(part);
    offsets = offsets + hn::Set(u32, 16);
  }
  return out;
#elif HWY_TARGET == HWY_AVX2
  const auto store_all = [&](auto u32) HWY_ATTR {
    auto start = hn::Set(u32, base);
    for (std::size_t i = 0; i < 64; i += 8) {
      const Bits part = bits >> i & 0xFF;
      hn::StoreU(start + hn::LoadU(u32, places_of_bits[part].data()), u32, out);
      out += hwy::PopCount(part);
      start = start + opaque(hn::Set(u32, 8));
    }
  };
  // Unless a field is empty, a byte has at most 4 bits set, and narrow stores split fewer lines.
  (bits & bits << 1) == 0 ? store_all(hn::Full128<std::uint32_t>())
                          : store_all(hn::ScalableTag<std::uint32_t>());
  return out;
#else
  std::uint32_t* const end = out + hwy::PopCount(bits);
  do {
    for (std::size_t i = 0; i < 12; ++i) {
      *out++ = base + static_cast<std::uint32_t>(std::countr_zero(bits));
      bits &= bits - 1;
    }
  } while (out < end);
  return end;
#endif
}

struct IndexedSoFar {
  std::uint32_t offset;
  std::uint32_t* out;
  std::size_t rows;
};

#if HWY_TARGET == HWY_AVX2
// For each byte, the shuffle that widens the bytes at its set bits.
alignas(32) constexpr auto widening_shuffles = [] {
  auto shuffles = places_of_bits;
  for (auto& shuffle : shuffles) {
    for (std::uint32_t& place : shuffle) {
      place |= 0x8080'8000;
    }
  }
  return shuffles;
}();

HWY_INLINE Bits signs_of(Bytes values) {
  return static_cast<std::uint32_t>(_mm256_movemask_epi8(values.raw));
}

// Unless a field is empty, a pair of bytes has at most one border. So a chunk's borders shrink to
// 32 places, which take half as many steps to store as its mask would. A place is its offset less
// 127; a pair with no border has 0, and one with two has -128.
HWY_INLINE Bytes places_in_pairs(Bytes low_borders, Bytes high_borders) {
  const Bytes weights = hn::Set(bytes, 127) - hn::Iota(bytes, 0);
  return {_mm256_packs_epi16(
      _mm256_maddubs_epi16(weights.raw, low_borders.raw),
      _mm256_maddubs_epi16((weights - hn::Set(bytes, 32)).raw, high_borders.raw))};
}

/// Holds a chunk's places while those of the next are found, so that no step waits for another.
class PendingPlaces {
 public:
  /// They are cheaper to load again than to shuffle.
  using Memory = std::array<std::uint64_t, 4>;

  /// The first `flush` is for the chunk before `offset`.
  HWY_INLINE PendingPlaces(Memory& memory, std::uint32_t offset)
      : base_(hn::Set(u32, offset - 64 + 127 - 256)), memory_(memory) {}

  HWY_INLINE void take(Bytes places) {
    hn::StoreU(hn::BitCast(u64, places), u64, memory_.data());
    present_ = static_cast<std::uint32_t>(signs_of(places));
  }

  /// Once for each chunk, whether it was taken or not.
  HWY_INLINE std::uint32_t* flush(std::uint32_t* out) {
    constexpr int shuffle_bits = std::countr_zero(sizeof widening_shuffles[0]);
    const auto* shuffles = reinterpret_cast<const std::uint8_t*>(&widening_shuffles);
    asm("" : "+m"(memory_));
    for (const int quarter : {0, 2, 1, 3}) {  // as packing leaves them
      const Bits part = std::rotr(present_, 8 * quarter - shuffle_bits) & 0xFFU << shuffle_bits;
      const auto places =
          hn::TableLookupBytes(hn::Set(u64, memory_[static_cast<std::size_t>(quarter)]),
                               hn::Load(bytes, shuffles + part));
      hn::StoreU(base_ + hn::BitCast(u32, places), u32, out);
      out += hwy::PopCount(part);
    }
    base_ = base_ + step_;
    present_ = 0;
    return out;
  }

 private:
  static constexpr hn::ScalableTag<std::uint32_t> u32{};
  static constexpr hn::ScalableTag<std::uint64_t> u64{};

  hn::Vec<decltype(u32)> base_;
  hn::Vec<decltype(u32)> step_ = opaque(hn::Set(u32, 64));
  Memory& memory_;
  std::uint32_t present_ = 0;
};

/// Indexes plain chunks, short of the block's last. It may stop at a plain one.
HWY_NOINLINE inline IndexedSoFar index_while_plain(std::string_view block, char delimiter,
                                                   char quote, IndexedSoFar from) {
  // One comparison rules out quotes, CRs and spaces, with a few rare characters between them.
  const int highest_special = std::max<std::uint8_t>(static_cast<std::uint8_t>(quote), ' ');
  if (delimiter == ' ' || highest_special > 127) {
    return from;
  }
  const Bytes lift = hn::Set(bytes, static_cast<std::uint8_t>(127 - highest_special));
  constexpr Bits all_signs = 0xFFFF'FFFF;
  constexpr std::size_t most_counted = 127 * 64;  // so that a byte holds the line ends of its lane
  auto [start, out, rows] = from;
  const char* chunk = block.data() + start;
  const char* const last = block.data() + block.size() - 64;
  alignas(32) PendingPlaces::Memory memory{};
  PendingPlaces pending(memory, start);
  for (const char* end = chunk; chunk == end && chunk < last;) {
    end = chunk + std::min(most_counted, static_cast<std::size_t>(last - chunk + 63) / 64 * 64);
    Bytes line_ends = hn::Zero(bytes);
    for (; chunk != end; chunk += 64) {
      const Bytes low_ends = hn::VecFromMask(bytes, matches(chunk, '\n'));
      const Bytes high_ends = hn::VecFromMask(bytes, matches(chunk + 32, '\n'));
      const Bytes low = low_ends | hn::VecFromMask(bytes, matches(chunk, delimiter));
      const Bytes high = high_ends | hn::VecFromMask(bytes, matches(chunk + 32, delimiter));
      const Bytes places = places_in_pairs(low, high);
      // These two answer in their signs.
      const Bytes is_usual =
          hn::SaturatedAdd(hn::Min(load_bytes(chunk) | low, load_bytes(chunk + 32) | high), lift);
      const Bytes is_double{_mm256_abs_epi8(places.raw)};
      out = pending.flush(out);
      if (signs_of(hn::AndNot(is_double, is_usual)) == all_signs) [[likely]] {
        pending.take(places);
      } else if (signs_of(is_usual) == all_signs) {
        out = flatten(signs_of(low) | signs_of(high) << 32,
                      static_cast<std::uint32_t>(chunk - block.data()), out);
      } else {
        break;
      }
      line_ends = line_ends - low_ends - high_ends;
    }
    rows += hn::GetLane(hn::SumOfLanes(hn::ScalableTag<std::uint64_t>(), hn::SumsOf8(line_ends)));
  }
  return {static_cast<std::uint32_t>(chunk - block.data()), pending.flush(out), rows};
}
#else
/// Indexes plain chunks, short of the block's last.
HWY_INLINE IndexedSoFar index_while_plain(std::string_view block, char delimiter, char quote,
                                          IndexedSoFar from) {
  auto [offset, out, rows] = from;
  for (; block.size() - offset > 64 && is_plain(block.data() + offset, quote); offset += 64) {
    const Bits line_ends = find(block.data() + offset, '\n');
    rows += hwy::PopCount(line_ends);
    out = flatten(find(block.data() + offset, delimiter) | line_ends, offset, out);
  }
  return {offset, out, rows};
}
#endif

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
