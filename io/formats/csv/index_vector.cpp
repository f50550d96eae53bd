// Each 64 bytes become a bit mask for each special character. A running parity of the quotes' bits
// then shows what is inside quotes, which is true as long as every quote opens or closes a field.

#include <array>
#include <bit>

#include "formats/csv/index.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/index_vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Bits = std::uint64_t;

constexpr hn::CappedTag<std::uint8_t, 64> bytes;

HWY_INLINE auto matches(const char* text, char wanted) {
  return hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(text)) ==
         hn::Set(bytes, static_cast<std::uint8_t>(wanted));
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
      start = start + hn::Set(u32, 8);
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

/// Follows quotes from one chunk to the next.
struct Quoting {
  /// Returns the bits that are inside quotes. `borders` are separators, CRs and LFs.
  HWY_INLINE Bits step(Bits quotes, Bits borders, Bits after_borders, Bits valid) {
    Bits inside = quotes;
    for (int shift = 1; shift < 64; shift *= 2) {
      inside ^= inside << shift;
    }
    inside ^= is_open;
    const Bits closing = quotes & ~inside;
    const Bits after_closing = (closing << 1 | just_closed) & valid;
    strays |= (quotes & inside & ~(after_borders | after_closing)) |
              (after_closing & ~(borders | quotes));
    pairs |= after_closing & quotes;
    seen |= quotes;
    is_open = 0 - (inside >> 63);
    just_closed = closing >> 63;
    return inside;
  }

  Bits is_open = 0;  // all ones if so
  Bits just_closed = 0;
  Bits strays = 0;
  Bits pairs = 0;
  Bits seen = 0;
};

}  // namespace

bool try_index(std::string_view block, const Dialect& dialect, Index& index) {
  const char delimiter = dialect.delimiter;
  const char quote = dialect.quote.value_or('\0');
  const Bits has_quote_char = dialect.quote ? ~Bits{0} : 0;
  std::uint32_t* const first = index.reset(block.size());
  std::uint32_t* out = first;
  Quoting quoting;
  std::size_t rows = 0;
  Bits any_returns = 0;
  Bits any_spaces = 0;
  Bits last_borders = Bits{1} << 63;
  Bits last_edges = last_borders;
  Bits last_spaces = 0;
  bool was_plain = true;
  for (std::uint32_t offset = 0; offset < block.size(); offset += 64) {
    if (was_plain) {
      // Most files are plain nearly throughout. This loop has all its state in registers.
      for (; block.size() - offset > 64 && is_plain(block.data() + offset, quote); offset += 64) {
        const Bits line_ends = find(block.data() + offset, '\n');
        last_borders = last_edges = find(block.data() + offset, delimiter) | line_ends;
        rows += hwy::PopCount(line_ends);
        out = flatten(last_borders, offset, out);
      }
    }
    const char* chunk = block.data() + offset;
    const Bits valid = HWY_LIKELY(block.size() - offset >= 64)
                           ? ~Bits{0}
                           : (Bits{1} << (block.size() - offset)) - 1;
    const Bits separators = find(chunk, delimiter);
    const Bits returns = find(chunk, '\r') & valid;
    const Bits quotes = find(chunk, quote) & has_quote_char & valid;
    Bits line_ends = find(chunk, '\n');
    const Bits spaces = find(chunk, ' ') & valid;
    const Bits borders = separators | line_ends | returns;
    const Bits edges = (borders | quotes) & valid;
    any_spaces |=
        (spaces & (edges << 1 | last_edges >> 63)) | (edges & (spaces << 1 | last_spaces >> 63));
    last_edges = edges;
    last_spaces = spaces;
    Bits outside = valid;
    if ((returns | quotes | quoting.is_open | quoting.just_closed) != 0) {
      line_ends |= returns & ~find(chunk + 1, '\n');
      any_returns |= returns;
      outside &= ~quoting.step(quotes, borders, borders << 1 | last_borders >> 63, valid);
      if (quoting.strays != 0) {
        return false;
      }
    }
    last_borders = borders;
    was_plain = (spaces | returns | quotes | quoting.is_open) == 0;
    rows += hwy::PopCount(line_ends & outside);
    out = flatten((separators | line_ends) & outside, offset, out);
  }
  index.fields = static_cast<std::size_t>(out - first);
  index.rows = rows;
  index.ends_in_quotes = quoting.is_open != 0;
  index.has_returns = any_returns != 0;
  index.has_spaces = any_spaces != 0;
  index.has_quotes = quoting.seen != 0;
  index.needs_decoding = quoting.pairs != 0;
  return true;
}

#else

bool try_index(std::string_view /*block*/, const Dialect& /*dialect*/, Index& /*index*/) {
  return false;
}

#endif

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(try_index);

void build_index(std::string_view block, const Dialect& dialect, Index& index) {
  const auto holds = [block](std::optional<char> byte) {
    return byte && block.find(*byte) != std::string_view::npos;
  };
  if (holds(dialect.escape) || holds(dialect.comment) ||
      !HWY_DYNAMIC_DISPATCH(try_index)(block, dialect, index)) {
    scalar::build_index(block, dialect, index);
  }
}

}  // namespace quern::detail
#endif
