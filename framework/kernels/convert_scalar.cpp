#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "columns/calendar.h"
#include "columns/long_text.h"
#include "columns/storage.h"
#include "kernels/convert.h"

namespace quern::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "the kernels read text as words");

constexpr std::size_t most_characters = 16;

struct Digits {
  std::int64_t value = 0;
  std::int64_t scale = 0;  // 10 to the digits after the point; 0 with no point
};

std::optional<Digits> read_digits(std::string_view text, char mark = '.') {
  if (text.empty() || text.size() > most_characters || text == std::string_view(&mark, 1)) {
    return std::nullopt;
  }
  Digits digits;
  for (const char c : text) {
    if (c >= '0' && c <= '9') {
      digits.value = digits.value * 10 + (c - '0');
      digits.scale *= 10;
    } else if (c == mark && digits.scale == 0) {
      digits.scale = 1;
    } else {
      return std::nullopt;
    }
  }
  return digits;
}

std::optional<std::int64_t> read_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') {
    return std::nullopt;
  }
  const auto part = [text](std::size_t begin, std::size_t length) {
    const auto digits = read_digits(text.substr(begin, length));
    return digits && digits->scale == 0 ? static_cast<std::uint32_t>(digits->value) : 0;
  };
  const CivilDate date{part(0, 4), part(5, 2), part(8, 2)};
  return exists(date) ? std::optional(to_days(date)) : std::nullopt;
}

std::optional<std::int64_t> read_time(std::string_view text) {
  if (text.size() < 8 || text.size() == 9 || text.size() > 18 || text[2] != ':' || text[5] != ':' ||
      (text.size() > 8 && text[8] != '.')) {
    return std::nullopt;
  }
  std::string fraction(text.substr(std::min<std::size_t>(text.size(), 9)));
  fraction.resize(9, '0');
  std::int64_t total = 0;
  for (const auto& [part, range] : {std::pair(text.substr(0, 2), std::int64_t{24}),
                                    {text.substr(3, 2), 60},
                                    {text.substr(6, 2), 60},
                                    {fraction, nanos_per_second}}) {
    const auto digits = read_digits(part);
    if (!digits || digits->scale != 0 || digits->value >= range) {
      return std::nullopt;
    }
    total = total * range + digits->value;
  }
  return total;
}

constexpr std::uint64_t high_bits = 0x8080'8080'8080'8080;

bool is_long_ascii(std::string_view text) {
  return (or_of_pieces(text.size(), [=](auto load) { return load(text); }) & high_bits) == 0;
}

// By the length of a text that fits a cell: that length, and then the bits that the text has.
constexpr auto cell_masks = [] {
  auto masks = inline_text_masks;
  for (std::size_t length = 0; length < masks.size(); ++length) {
    masks[length][0] |= length;
  }
  return masks;
}();

// Writes the cell of such a text, and returns its words.
WordPair put_short_text(const char* text, std::uint32_t length, std::uint64_t* words) {
  const WordPair cell = (bits_at<WordPair>(text - sizeof length) | WordPair{0xFFFF'FFFF, 0}) &
                        std::bit_cast<WordPair>(cell_masks[length]);
  std::memcpy(words, &cell, sizeof cell);
  return cell;
}

bool is_ascii(WordPair words) { return ((words[0] | words[1]) & high_bits) == 0; }

// Makes cells of a stretch of fields at a time, with no branch on any, for as long as all are short
// ASCII. Returns how many it has made.
std::uint32_t convert_short_texts(const Fields& fields, std::uint64_t* words) {
  constexpr std::uint32_t stretch = 64;
  const auto [text, begins, ends, count, unused_mark] = fields;
  std::uint32_t first = 0;
  for (; first + stretch <= count; first += stretch) {
    std::array<std::uint32_t, stretch> lengths;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::uint32_t misfits = 0;                   // negative if there is one
    for (std::size_t i = 0; i < stretch; ++i) {
      lengths[i] = ends[first + i] - begins[first + i];
      misfits |= (lengths[i] - 1) | (std::uint32_t{TextCell::inline_bytes} - lengths[i]);
    }
    if (misfits >> 31 != 0) {
      break;
    }
    WordPair all = {};
#pragma GCC unroll 4
    for (std::size_t i = 0; i < stretch; ++i) {
      all |= put_short_text(text + begins[first + i], lengths[i], words + 2 * (first + i));
    }
    if (!is_ascii(all)) {
      break;
    }
  }
  return first;
}

}  // namespace

// A short text is already one masked 16-byte move, so wider vectors have nothing to add.
void convert_texts(const Fields& fields, Column& out, RowList& declined) {
  const auto [text, begins, ends, count, unused_mark] = fields;
  std::uint64_t* words = Storage::words(out);
  std::string_view last_long;
  for (std::uint32_t i = convert_short_texts(fields, words); i < count; ++i) {
    const std::uint32_t length = ends[i] - begins[i];
    if (length - 1 < TextCell::inline_bytes) [[likely]] {
      if (!is_ascii(put_short_text(text + begins[i], length, words + 2 * std::size_t{i})))
          [[unlikely]] {
        declined.push_back(+i);  // A copy, so that i can stay in a register.
      }
      continue;
    }
    const std::string_view field(text + begins[i], length);
    if (length == 0 || !same_long_text(field, last_long)) {
      if (length == 0 || !is_long_ascii(field)) {
        Storage::cells(out)[i] = {};
        declined.push_back(+i);
        continue;
      }
      last_long = field;
    }
    // A TextCell's two words: its size and prefix, and then its offset.
    words[2 * std::size_t{i}] = bits_at<std::uint64_t>(field.data()) << 32 | length;
    words[2 * std::size_t{i} + 1] = static_cast<std::uint64_t>(last_long.data() - text);
  }
  if (!last_long.empty()) {
    Storage::adopt_texts(out, {Storage::cells(out), count}, text);
  }
}

void scalar::convert_decimals(const Fields& fields, std::size_t first, double* out,
                              RowList& declined) {
  for (std::size_t i = first; i < fields.count; ++i) {
    const bool negative = fields[i].starts_with('-');
    if (const auto digits = read_digits(fields[i].substr(negative ? 1 : 0), fields.decimal_mark);
        digits && digits->value < std::int64_t{1} << 53) {
      // Both numbers are exact, so only the division rounds.
      const double value = static_cast<double>(digits->value) /
                           static_cast<double>(std::max<std::int64_t>(digits->scale, 1));
      out[i] = negative ? -value : value;
    } else {
      declined.push_back(static_cast<std::uint32_t>(i));
    }
  }
}

void scalar::convert_integers(const Fields& fields, std::size_t first, std::int64_t* out,
                              RowList& declined) {
  for (std::size_t i = first; i < fields.count; ++i) {
    const bool negative = fields[i].starts_with('-');
    const std::string_view text = fields[i].substr(negative ? 1 : 0);
    const auto digits = read_digits(text);
    if (digits && digits->scale == 0 && (text.size() == 1 || text[0] != '0')) {
      out[i] = negative ? -digits->value : digits->value;
    } else {
      declined.push_back(static_cast<std::uint32_t>(i));
    }
  }
}

void scalar::convert_dates(const Fields& fields, std::size_t first, std::int64_t* out,
                           RowList& declined) {
  for (std::size_t i = first; i < fields.count; ++i) {
    if (const auto days = read_date(fields[i])) {
      out[i] = *days;
    } else {
      declined.push_back(static_cast<std::uint32_t>(i));
    }
  }
}

void scalar::convert_times(const Fields& fields, std::size_t first, std::int64_t* out,
                           RowList& declined) {
  for (std::size_t i = first; i < fields.count; ++i) {
    if (const auto nanos = read_time(fields[i])) {
      out[i] = *nanos;
    } else {
      declined.push_back(static_cast<std::uint32_t>(i));
    }
  }
}

}  // namespace quern::detail
