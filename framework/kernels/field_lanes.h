// What the kernels share in which each lane converts one field. It is included once for each
// instruction set, after Highway.

#if defined(QUERN_FIELD_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef QUERN_FIELD_LANES
#undef QUERN_FIELD_LANES
#else
#define QUERN_FIELD_LANES
#endif

#include <hwy/highway.h>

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

// On AMD, a gather is slower than these single loads.
HWY_INLINE Words load_words(const char* text, const std::uint32_t* offsets) {
  const auto word = [&](std::size_t lane) HWY_ATTR {
    return hn::Set(u64, bits_at<std::uint64_t>(text + offsets[lane]));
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

// 16 bytes from each of as many offsets as fill the vector.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_sixteens(Tag tag, const char* text, const std::uint32_t* offsets) {
  if constexpr (constexpr std::size_t count = hn::MaxLanes(Tag()) / 16; count == 1) {
    return hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(text + *offsets));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_sixteens(half, text, offsets + count / 2),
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

// Eight digits, a byte each, to their number: pairs, then fours, then all.
HWY_INLINE Words combine_digits(Words digits) {
  const auto pairs = hn::ShiftRight<8>(hn::BitCast(u16, digits) * hn::Set(u16, 10 * 256 + 1));
  const auto fours = hn::ShiftRight<16>(hn::BitCast(u32, pairs) * hn::Set(u32, 100 * 65536 + 1));
  return times(hn::BitCast(u64, fours), 10'000) + hn::ShiftRight<32>(hn::BitCast(u64, fours));
}

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
