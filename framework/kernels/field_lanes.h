// What the kernels share in which each lane converts one field. It is included once for each
// instruction set, after Highway.

#if defined(QUERN_FIELD_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef QUERN_FIELD_LANES
#undef QUERN_FIELD_LANES
#else
#define QUERN_FIELD_LANES
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>

#include "columns/long_text.h"
#include "kernels/convert.h"

// Otherwise there is one lane, or vectors cannot be members of a struct.
#undef QUERN_HAS_LANES
#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE && HWY_TARGET != HWY_SVE_256 && \
    HWY_TARGET != HWY_SVE2_128
#define QUERN_HAS_LANES

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::uint8_t> bytes;
constexpr hn::ScalableTag<std::uint16_t> u16;
constexpr hn::ScalableTag<std::int16_t> i16;
constexpr hn::ScalableTag<std::uint32_t> u32;
constexpr hn::ScalableTag<std::int32_t> i32;
constexpr hn::ScalableTag<std::uint64_t> u64;
constexpr hn::ScalableTag<std::int64_t> i64;
constexpr hn::ScalableTag<double> f64;
using Words = hn::Vec<decltype(u64)>;
using WordMask = hn::Mask<decltype(u64)>;
using Halves = hn::Vec<decltype(u32)>;

template <class Tag, class Mask>
HWY_INLINE void note_declined(Tag tag, Mask bad, std::size_t first, RowList& declined) {
  if (HWY_LIKELY(hn::AllFalse(tag, bad))) {
    return;
  }
  std::uint64_t lanes = 0;
  hn::StoreMaskBits(tag, bad, reinterpret_cast<std::uint8_t*>(&lanes));
  for (; lanes != 0; lanes &= lanes - 1) {
    declined.push_back(static_cast<std::uint32_t>(first) +
                       static_cast<std::uint32_t>(std::countr_zero(lanes)));
  }
}

HWY_INLINE Words load_offsets(const std::uint32_t* offsets) {
  return hn::PromoteTo(u64, hn::LoadU(hn::Rebind<std::uint32_t, decltype(u64)>(), offsets));
}

// Loads are what these kernels run short of, so offsets come in twos.
HWY_INLINE std::uint32_t offset_at(const std::uint32_t* offsets, std::size_t i) {
  const auto two = bits_at<std::uint64_t>(reinterpret_cast<const char*>(offsets + i / 2 * 2));
  return static_cast<std::uint32_t>(two >> i % 2 * 32);
}

// On AMD, a gather is slower than these single loads.
HWY_INLINE Words load_words(const char* text, const std::uint32_t* offsets) {
  const auto word = [&](std::size_t lane) HWY_ATTR {
    return hn::Set(u64, bits_at<std::uint64_t>(text + offset_at(offsets, lane)));
  };
#if HWY_TARGET == HWY_AVX2
  return hn::ConcatUpperLower(u64, hn::OddEven(word(3), word(2)), hn::OddEven(word(1), word(0)));
#else
  Words words = word(hn::Lanes(u64) - 1);
  for (std::size_t lanes = hn::Lanes(u64) - 1; lanes != 0; --lanes) {
    words = hn::IfThenElse(hn::FirstN(u64, lanes), word(lanes - 1), words);
  }
  return words;
#endif
}

// 16 bytes from every fourth offset, for as many as fill the vector.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_sixteens(Tag tag, const char* text, const std::uint32_t* offsets) {
  if constexpr (constexpr std::size_t count = hn::MaxLanes(Tag()) / 16; count == 1) {
    return hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(text + *offsets));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_sixteens(half, text, offsets + 2 * count),
                       load_sixteens(half, text, offsets));
  }
}

// For lanes under 2^32. Few instruction sets have a 64-bit minimum.
HWY_INLINE Words at_most(Words values, std::uint64_t limit) {
  return hn::BitCast(u64, hn::Min(hn::BitCast(u32, values), hn::BitCast(u32, hn::Set(u64, limit))));
}

HWY_INLINE Words times(Words values, std::uint32_t factor) {
  return hn::MulEven(hn::BitCast(u32, values), hn::Set(u32, factor));
}

// For maddubs and packus, which Highway 1.0 lacks.
#undef QUERN_X86
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
#define QUERN_X86(name) _mm512_##name
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
#define QUERN_X86(name) _mm256_##name
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
#define QUERN_X86(name) _mm_##name
#endif

// Of each two bytes, the first times `base` plus the second. Both are below `base`, at most 100.
template <class Vector>
HWY_INLINE Vector join_bytes(Vector values, std::uint8_t base) {
#ifdef QUERN_X86
  return Vector{QUERN_X86(maddubs_epi16)(values.raw, hn::Set(u16, 256U + base).raw)};
#else
  const auto pairs = hn::BitCast(u16, values);
  return hn::BitCast(hn::DFromV<Vector>(),
                     (pairs & hn::Set(u16, 255)) * hn::Set(u16, base) + hn::ShiftRight<8>(pairs));
#endif
}

// Of each two 16-bit numbers, the first times `first` plus the second times `second`. All are
// under 2^15.
template <class Vector>
HWY_INLINE Vector join_pairs(Vector values, std::uint32_t first, std::uint32_t second = 1) {
  auto odd = hn::Zero(i32);
  const auto even = hn::ReorderWidenMulAccumulate(
      i32, hn::BitCast(i16, values), hn::BitCast(i16, hn::Set(u32, second << 16 | first)),
      hn::Zero(i32), odd);
  return hn::BitCast(hn::DFromV<Vector>(), hn::RearrangeToOddPlusEven(even, odd));
}

// Eight digits, a byte each, to their number: pairs, then fours, then all.
HWY_INLINE Words combine_digits(Words digits) {
  const Words fours = join_pairs(join_bytes(digits, 10), 100);
  return times(fours, 10'000) + hn::ShiftRight<32>(fours);
}

// The same for two vectors, in little more time.
HWY_INLINE std::array<Words, 2> combine_digits(Words one, Words other) {
#ifdef QUERN_X86
  const Halves pairs{QUERN_X86(packus_epi16)(join_bytes(one, 10).raw, join_bytes(other, 10).raw)};
  const Halves both = join_pairs(join_bytes(pairs, 100), 10'000);
  return {hn::ZipLower(u64, both, hn::Zero(u32)), hn::ZipUpper(u64, both, hn::Zero(u32))};
#else
  return {combine_digits(one), combine_digits(other)};
#endif
}

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
