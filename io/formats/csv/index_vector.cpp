// Each 64 bytes become a bit mask for each special character. A running parity of the quotes' bits
// then shows what is inside quotes, which is true as long as every quote opens or closes a field.

#include <tuple>

#include "formats/csv/index.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/index_vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "formats/csv/chunks.h"

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

#ifdef QUERN_HAS_CHUNKS
namespace {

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
    if (was_plain && block.size() - offset > 64 && is_plain(block.data() + offset, quote)) {
      // Most files are plain nearly throughout.
      const IndexedSoFar after = index_while_plain(block, delimiter, quote, {offset, out, rows});
      if (after.offset != offset) {
        const char last = block[after.offset - 1];
        last_borders = last_edges = Bits{last == delimiter || last == '\n'} << 63;
      }
      std::tie(offset, out, rows) = std::tie(after.offset, after.out, after.rows);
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
