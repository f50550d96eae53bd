// Each lane converts one field. A number's last 8 characters are one 64-bit word, and the 8 before
// them another, which is only loaded when some field of the vector is that long.

#include <array>

#include "kernels/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numbers_vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/field_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

#ifdef QUERN_HAS_LANES
namespace {

// For lanes under 2^52.
HWY_INLINE auto to_doubles(Words values, double added = 0) {
  return hn::Or(hn::BitCast(f64, values), hn::Set(f64, 0x1p52)) - hn::Set(f64, 0x1p52 - added);
}

struct Part {
  Words value;   // of the digits
  Words point;   // 1 in the byte of each point
  Words strays;  // not 0 if a character is neither, or a second point
};

// All ones in the bytes that are points, of characters less '0'.
HWY_INLINE Words find_points(Words characters, char mark) {
  const auto point = hn::Set(bytes, static_cast<std::uint8_t>(mark ^ '0'));
  return hn::BitCast(u64, hn::VecFromMask(bytes, hn::BitCast(bytes, characters) == point));
}

struct Closed {
  Words digits;    // with those before the first point moved into its place
  Words fraction;  // all ones in the bytes after it
};

HWY_INLINE Closed close_up(Words characters, Words points) {
  const Words fraction = hn::ShiftLeft<8>(points | (hn::Zero(u64) - points));
  const Words staying = fraction | hn::VecFromMask(u64, points == hn::Zero(u64));
  const auto digits =
      hn::IfThenElse(hn::MaskFromVec(hn::BitCast(bytes, staying)), hn::BitCast(bytes, characters),
                     hn::BitCast(bytes, hn::ShiftLeft<8>(characters)));
  return {hn::BitCast(u64, digits), fraction};
}

HWY_INLINE Words over_nine(Words digits) {
  return hn::BitCast(u64, hn::SaturatedSub(hn::BitCast(bytes, digits), hn::Set(bytes, 9)));
}

// Reads the last `length` characters, up to 8, of each word.
HWY_INLINE Part read_part(Words word, Words length, char mark) {
  const Words zero = hn::Zero(u64);
  const Words skipped_bits = hn::ShiftLeft<3>(zero - length) & hn::Set(u64, 63);
  const Words kept = hn::IfThenZeroElse(length == zero, hn::Not(zero) << skipped_bits);
  const Words characters = (word ^ hn::Set(u64, 0x3030'3030'3030'3030)) & kept;
  const Words points = find_points(characters, mark);
  const Words digits = close_up(characters, points).digits;
  return {combine_digits(digits), points & hn::Set(u64, 0x0101'0101'0101'0101), over_nine(digits)};
}

struct Number {
  const std::uint32_t* ends;
  Words length;  // less the sign
  Words start;   // the first characters after the sign
  Words last;    // the last 8
  WordMask negative;
  bool is_long;
};

// A gather costs more than all the rest, so short fields get by with one.
HWY_INLINE Number locate_number(const Fields& fields, std::size_t i) {
  const Words begin = load_offsets(fields.begins + i);
  const Words end = load_offsets(fields.ends + i);
  const Words size = end - begin;
  const Words last = load_words(fields.text - 8, fields.ends + i);
  const bool is_long = !hn::AllTrue(u64, at_most(size, 8) == size);
  const Words start = is_long ? load_words(fields.text, fields.begins + i)
                              : last >> (hn::ShiftLeft<3>(hn::Zero(u64) - size) & hn::Set(u64, 63));
  const WordMask negative =
      hn::AndNot(begin == end, (start & hn::Set(u64, 0xFF)) == hn::Set(u64, '-'));
  return {fields.ends + i,
          size + hn::VecFromMask(u64, negative),
          hn::IfThenElse(negative, hn::ShiftRight<8>(start), start),
          last,
          negative,
          is_long};
}

HWY_INLINE Part low_part(const Fields& fields, const Number& number) {
  return read_part(number.last, at_most(number.length, 8), fields.decimal_mark);
}

HWY_INLINE Part high_part(const Fields& fields, const Number& number) {
  Part part =
      read_part(load_words(fields.text - 16, number.ends),
                at_most(number.length, 16) - at_most(number.length, 8), fields.decimal_mark);
  part.strays = part.strays | (number.length - at_most(number.length, 16));
  return part;
}

constexpr std::size_t stretch = 128;

// Only to be compared with a power of two. It is under that if all of the stretch of fields from
// `first` have from 1 to so many characters.
HWY_INLINE std::uint32_t length_bits(const Fields& fields, std::size_t first) {
  const Halves one = hn::Set(u32, 1);
  Halves lengths = hn::Zero(u32);
  for (std::size_t i = first; i < first + stretch; i += hn::Lanes(u32)) {
    lengths = lengths | (hn::LoadU(u32, fields.ends + i) - hn::LoadU(u32, fields.begins + i) - one);
  }
  return hn::GetLane(hn::MaxOfLanes(u32, lengths));
}

/// Up to 8 characters of each of a stretch of fields. They are converted in a few short loops,
/// since a CPU cannot overlap the turns of one long loop.
struct Eights {
  /// Whole fields, as digits with zeros before them.
  HWY_INLINE void load_short(const Fields& fields, std::size_t first) {
    const std::uint32_t* begins = fields.begins + first;
    HWY_ALIGN std::array<std::uint32_t, stretch> shifts;  // NOLINT(*-member-init)
    for (std::size_t i = 0; i < stretch; i += hn::Lanes(u32)) {
      const Halves less_length =
          hn::LoadU(u32, begins + i) - hn::LoadU(u32, fields.ends + first + i);
      hn::Store(hn::ShiftLeft<3>(less_length + hn::Set(u32, 8)), u32, &shifts[i]);
    }
#pragma GCC unroll 2
    for (std::size_t i = 0; i < stretch; i += hn::Lanes(u64)) {
      const Words word = load_words(fields.text, begins + i) ^ hn::Set(u64, 0x3030'3030'3030'3030);
      hn::Store(word << load_offsets(&shifts[i]), u64, &characters[i]);
    }
  }

  /// Those before each field's last `Skipped`, as digits; or as 0 where the field has none.
  template <std::uint32_t Skipped>
  HWY_INLINE void load(const Fields& fields, std::size_t first) {
    for (std::size_t i = 0; i < stretch; i += hn::Lanes(u64)) {
      const Words size =
          load_offsets(fields.ends + first + i) - load_offsets(fields.begins + first + i);
      const Words length = at_most(Skipped == 0 ? size : size - at_most(size, Skipped), 8);
      Words kept = hn::Not(hn::Zero(u64))
                   << (hn::ShiftLeft<3>(hn::Zero(u64) - length) & hn::Set(u64, 63));
      if constexpr (Skipped != 0) {
        kept = hn::IfThenZeroElse(length == hn::Zero(u64), kept);
      }
      const Words word = load_words(fields.text - 8 - Skipped, fields.ends + first + i);
      hn::Store((word ^ hn::Set(u64, 0x3030'3030'3030'3030)) & kept, u64, &characters[i]);
    }
  }

  /// Returns false for what is no digit or first point, or for a point in the bytes of `no_point`.
  HWY_INLINE bool close_all(char mark, std::uint64_t no_point) {
    auto greatest = hn::Zero(bytes);
    Words all_points = hn::Zero(u64);
#pragma GCC unroll 2
    for (std::size_t i = 0; i < stretch; i += hn::Lanes(u64)) {
      const Words own = hn::Load(u64, &characters[i]);
      const Words points = find_points(own, mark);
      const Closed closed = close_up(own, points);
      greatest = hn::Max(greatest, hn::BitCast(bytes, closed.digits));
      all_points = all_points | points;
      hn::Store(closed.digits, u64, &digits[i]);
      hn::Store(closed.fraction & hn::Set(u64, 0x0909'0909'0909'0909), u64, &nines[i]);
    }
    const Words strays =
        over_nine(hn::BitCast(u64, greatest)) | (all_points & hn::Set(u64, no_point));
    return hn::AllTrue(u64, strays == hn::Zero(u64));
  }

  /// After that: the number of the digits, and the power of ten to divide it by.
  HWY_INLINE auto read(std::size_t i) const {
    const auto [value, most] = combine_digits(hn::Load(u64, &digits[i]), hn::Load(u64, &nines[i]));
    return std::array{to_doubles(value), to_doubles(most, 1)};
  }

  HWY_ALIGN std::array<std::uint64_t, stretch> characters;
  HWY_ALIGN std::array<std::uint64_t, stretch> digits;
  HWY_ALIGN std::array<std::uint64_t, stretch> nines;  // in the places after the point
};

// These two take a stretch whose fields are all plain and have no sign, as most are. If they return
// false, what they have written means nothing.
// NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): loading fills them.
HWY_INLINE bool plain_decimals(const Fields& fields, std::size_t first, double* out) {
  constexpr std::uint64_t at_the_end = std::uint64_t{1} << 56;  // where it may be all that there is
  const std::uint32_t lengths = length_bits(fields, first);
  if (lengths >= 16) {
    return false;
  }
  Eights low;
  lengths < 8 ? low.load_short(fields, first) : low.load<0>(fields, first);
  if (!low.close_all(fields.decimal_mark, at_the_end)) {
    return false;
  }
  if (lengths < 8) {
    for (std::size_t i = 0; i < stretch; i += hn::Lanes(u64)) {
      const auto [value, scale] = low.read(i);
      hn::StoreU(value / scale, f64, out + first + i);
    }
    return true;
  }
  Eights high;
  high.load<8>(fields, first);
  const bool is_plain = high.close_all(fields.decimal_mark, 0);
  auto is_bad = hn::FirstN(f64, 0);
  for (std::size_t i = 0; i < stretch; i += hn::Lanes(u64)) {
    const auto [low_value, low_scale] = low.read(i);
    const auto [high_value, high_scale] = high.read(i);
    const auto low_has_point = hn::RebindMask(f64, hn::Load(u64, &low.nines[i]) != hn::Zero(u64));
    const auto high_has_point = hn::RebindMask(
        f64, find_points(hn::Load(u64, &high.characters[i]), fields.decimal_mark) != hn::Zero(u64));
    const auto low_range = hn::IfThenElse(low_has_point, hn::Set(f64, 1e7), hn::Set(f64, 1e8));
    const auto value = high_value * low_range + low_value;
    const auto scale = hn::IfThenElse(high_has_point, high_scale * low_range, low_scale);
    is_bad = hn::Or(is_bad,
                    hn::Or(value >= hn::Set(f64, 0x1p53), hn::And(low_has_point, high_has_point)));
    hn::StoreU(value / scale, f64, out + first + i);
  }
  return is_plain && hn::AllFalse(f64, is_bad);
}

HWY_INLINE bool plain_integers(const Fields& fields, std::size_t first, std::int64_t* out) {
  if (length_bits(fields, first) >= 8) {
    return false;
  }
  Eights low;
  low.load_short(fields, first);
  const Words zero = hn::Zero(u64);
  Words strays = zero;
  for (std::size_t i = first; i < first + stretch; i += hn::Lanes(u64)) {
    const Words digits = hn::Load(u64, &low.characters[i - first]);
    const Words skipped_bits =
        hn::ShiftLeft<3>(load_offsets(fields.begins + i) - load_offsets(fields.ends + i)) &
        hn::Set(u64, 63);
    const WordMask has_leading_zero = hn::AndNot(
        skipped_bits == hn::Set(u64, 56), (digits >> skipped_bits & hn::Set(u64, 0xFF)) == zero);
    strays = strays | hn::VecFromMask(u64, has_leading_zero) | over_nine(digits);
    hn::StoreU(hn::BitCast(i64, combine_digits(digits)), i64, out + i);
  }
  return hn::AllTrue(u64, strays == zero);
}
// NOLINTEND(cppcoreguidelines-pro-type-member-init)

// Returns how many first fields `take_stretch` has taken. The last stretch may overlap.
template <class Take>
HWY_INLINE std::size_t while_plain(std::size_t count, Take take_stretch) {
  std::size_t done = 0;
  while (count >= stretch && done < count) {
    const std::size_t first = std::min(done, count - stretch);
    if (!take_stretch(first)) {
      return first;
    }
    done = first + stretch;
  }
  return done;
}

}  // namespace

void decimals(const Fields& all, double* out, RowList& declined) {
  const Fields fields = all;
  const Words zero = hn::Zero(u64);
  const auto one = hn::Set(f64, 1.0);
  std::size_t i = while_plain(
      fields.count, [&](std::size_t first) HWY_ATTR { return plain_decimals(fields, first, out); });
  for (; i + hn::Lanes(u64) <= fields.count; i += hn::Lanes(u64)) {
    const Number number = locate_number(fields, i);
    const Part low = low_part(fields, number);
    const WordMask low_has_point = low.point != zero;
    auto value = to_doubles(low.value);
    // Read as a digit 1, the point gives the power of ten to divide by.
    auto scale = to_doubles(combine_digits(low.point));
    Words strays = low.strays;
    if (number.is_long) {
      const Part high = high_part(fields, number);
      const auto low_range =
          hn::IfThenElse(hn::RebindMask(f64, low_has_point), hn::Set(f64, 1e7), hn::Set(f64, 1e8));
      value = to_doubles(high.value) * low_range + value;
      scale = to_doubles(combine_digits(high.point)) * low_range + scale;
      strays = strays | high.strays | hn::IfThenElseZero(low_has_point, high.point);
      strays = strays | hn::BitCast(u64, hn::VecFromMask(f64, value >= hn::Set(f64, 0x1p53)));
    }
    const Words sign = hn::ShiftLeft<63>(hn::VecFromMask(u64, number.negative));
    hn::StoreU(hn::Or(value / hn::Max(scale, one), hn::BitCast(f64, sign)), f64, out + i);
    const WordMask no_digit = number.length + hn::VecFromMask(u64, low_has_point) == zero;
    note_declined(u64, hn::Or(strays != zero, no_digit), i, declined);
  }
  scalar::convert_decimals(fields, i, out, declined);
}

void integers(const Fields& all, std::int64_t* out, RowList& declined) {
  const Fields fields = all;
  const Words zero = hn::Zero(u64);
  std::size_t i = while_plain(
      fields.count, [&](std::size_t first) HWY_ATTR { return plain_integers(fields, first, out); });
  for (; i + hn::Lanes(u64) <= fields.count; i += hn::Lanes(u64)) {
    const Number number = locate_number(fields, i);
    const Part low = low_part(fields, number);
    Words value = low.value;
    Words strays = low.strays | low.point;
    if (number.is_long) {
      const Part high = high_part(fields, number);
      value = times(high.value, 100'000'000) + value;
      strays = strays | high.strays | high.point;
    }
    hn::StoreU(hn::BitCast(i64, hn::IfThenElse(number.negative, zero - value, value)), i64,
               out + i);
    const WordMask leading_zero = hn::And((number.start & hn::Set(u64, 0xFF)) == hn::Set(u64, '0'),
                                          number.length != hn::Set(u64, 1));
    note_declined(u64, hn::Or(hn::Or(strays != zero, number.length == zero), leading_zero), i,
                  declined);
  }
  scalar::convert_integers(fields, i, out, declined);
}

#else

void decimals(const Fields& fields, double* out, RowList& declined) {
  scalar::convert_decimals(fields, 0, out, declined);
}
void integers(const Fields& fields, std::int64_t* out, RowList& declined) {
  scalar::convert_integers(fields, 0, out, declined);
}
#endif

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(decimals);
HWY_EXPORT(integers);

void convert_decimals(const Fields& fields, double* out, RowList& declined) {
  HWY_DYNAMIC_DISPATCH(decimals)(fields, out, declined);
}

void convert_integers(const Fields& fields, std::int64_t* out, RowList& declined) {
  HWY_DYNAMIC_DISPATCH(integers)(fields, out, declined);
}

}  // namespace quern::detail
#endif
