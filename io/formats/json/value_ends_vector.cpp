#include <array>

#include "formats/json/value_ends.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/json/value_ends_vector.cpp"
#include <hwy/foreach_target.h>  // which must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::json_kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Bits = std::uint64_t;

/// A bit for each of 64 bytes.
struct ByteKinds {
  Bits digits = 0;
  Bits zeros = 0;
  Bits points = 0;
  Bits minuses = 0;
  Bits string_ends = 0;
};

HWY_INLINE ByteKinds kinds_of(const char* chunk) {
  const hn::CappedTag<std::uint8_t, 64> bytes;
  ByteKinds kinds;
  for (std::size_t i = 0; i < 64; i += hn::Lanes(bytes)) {
    const auto add = [&](Bits& all, auto mask) HWY_ATTR {
      Bits part = 0;
      hn::StoreMaskBits(bytes, mask, reinterpret_cast<std::uint8_t*>(&part));
      all |= part << i;
    };
    const auto text = hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(chunk + i));
    const auto is = [&](std::uint8_t byte) HWY_ATTR { return text == hn::Set(bytes, byte); };
    const auto is_within = [&](std::uint8_t least, std::uint8_t most) HWY_ATTR {
      const auto above = text - hn::Set(bytes, least);
      return hn::Min(above, hn::Set(bytes, static_cast<std::uint8_t>(most - least))) == above;
    };
    add(kinds.digits, is_within('0', '9'));
    add(kinds.zeros, is('0'));
    add(kinds.points, is('.'));
    add(kinds.minuses, is('-'));
    add(kinds.string_ends, hn::Or(hn::Or(is('"'), is('\\')), is_within(0, 0x1F)));
  }
  return kinds;
}

void find_ends(std::string_view block, Bits* numbers, Bits* strings) {
  ByteKinds last;
  Bits last_leading = 0;
  Bits in_fraction = 0;
  for (std::size_t at = 0; at < block.size(); at += 64) {
    ByteKinds now = kinds_of(block.data() + at);
    now.digits &= block.size() - at < 64 ? (Bits{1} << (block.size() - at)) - 1 : ~Bits{0};
    const Bits after_digit = now.digits << 1 | last.digits >> 63;
    const Bits after_point = now.points << 1 | last.points >> 63;
    const Bits after_minus = now.minuses << 1 | last.minuses >> 63;
    const bool is_digit_next =
        at + 64 < block.size() && block[at + 64] >= '0' && block[at + 64] <= '9';
    const Bits before_digit = now.digits >> 1 | (is_digit_next ? Bits{1} << 63 : 0);
    const Bits leading = now.zeros & ~(after_digit | after_point);
    // The carry of the sum runs through a fraction's digits, to the byte after them.
    const Bits after_fraction = now.digits + (after_point | in_fraction);
    in_fraction = after_fraction < now.digits ? 1 : 0;
    *numbers++ = ~((now.digits & ~(leading << 1 | last_leading >> 63)) |
                   (now.points & after_digit & before_digit & ~after_fraction) |
                   (now.minuses & before_digit & ~(after_digit | after_point | after_minus)));
    *strings++ = now.string_ends;
    last = now;
    last_leading = leading;
  }
}

}  // namespace quern::detail::json_kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {
namespace json_kernels {
HWY_EXPORT(find_ends);

void find_value_ends(std::string_view block, std::uint64_t* numbers, std::uint64_t* strings) {
  HWY_DYNAMIC_DISPATCH(find_ends)(block, numbers, strings);
}
}  // namespace json_kernels

ValueEnds::ValueEnds(std::string_view block)
    : numbers_((block.size() / 64 + 2) * sizeof(std::uint64_t)), strings_(numbers_.size()) {
  const std::size_t last = block.size() / 64;
  const std::array both{numbers_.as<std::uint64_t>(), strings_.as<std::uint64_t>()};
  both[0][last] = both[1][last] = 0;
  json_kernels::find_value_ends(block, both[0], both[1]);
  for (std::uint64_t* bits : both) {
    bits[last] |= ~std::uint64_t{0} << block.size() % 64;
    bits[last + 1] = ~std::uint64_t{0};
  }
}

}  // namespace quern::detail
#endif
