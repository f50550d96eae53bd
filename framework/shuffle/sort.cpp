// A key is a string of 64-bit digits that compare as unsigned numbers. Only the bits that differ
// among the rows count, so a symbol, a date and the row's index usually fit one word, and sorting
// rows is sorting words. Rows that tie on a word are sorted again on the digits that are left.

#include "shuffle/sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>

#include "columns/long_text.h"
#include "kernels/digits.h"
#include "kernels/planes.h"

namespace quern::detail {
namespace {

using Word = std::uint64_t;
constexpr Word top_bit = Word{1} << 63;

/// Part 0 of a key tells nulls. Then comes its value: for text, 8 bytes a part and then its length.
struct Digit {
  std::size_t key = 0;
  std::size_t part = 0;
};

struct Ties {
  std::span<std::uint32_t> rows;
  Digit next;
};

Word text_digit(const Column& column, std::uint32_t row, std::size_t offset) {
  const TextCell& cell = Storage::cells(column)[row];
  Word word = 0;
  if (offset == 0 && cell.is_inline()) {
    word = bits_at<Word>(cell.bytes.data());
  } else if (offset + sizeof word <= cell.size) {
    word = bits_at<Word>(column.text(row).data() + offset);
  } else if (offset < cell.size) {
    column.text(row).copy(reinterpret_cast<char*>(&word), sizeof word, offset);
  }
  return __builtin_bswap64(word);
}

Word float_digit(double value) {
  const auto bits = std::bit_cast<Word>(value + 0.0);
  return (bits & top_bit) != 0 ? ~bits : bits | top_bit;
}

// How many bytes from `offset` on all these texts have in common, or about half of them. The steps
// double, so that it never compares much more than it returns.
std::size_t shared_bytes(const Column& column, RowSpan rows, std::size_t offset) {
  const std::string_view first = column.text(rows.front());
  std::size_t end = offset;
  for (std::size_t step = 4 * sizeof(Word); end + step <= first.size(); end += step, step *= 2) {
    const auto is_same = [&](std::uint32_t row) {
      const std::string_view text = column.text(row);
      return text.size() >= end && text.substr(end, step) == first.substr(end, step);
    };
    if (!std::ranges::all_of(rows.subspan(1), is_same)) {
      break;
    }
  }
  return end - offset;
}

bool is_plain_key(const Column& column, const SortKey& key) {
  return holds_ints(column.type()) && !key.descending && !column.may_have_nulls();
}

bool is_in_order(const Column& column, const SortKey& key) {
  return is_plain_key(column, key) && std::ranges::is_sorted(column.ints());
}

// Whether the first key comes in long runs that are in order, as the others are within each. It
// gives up soon on other rows.
bool are_series_in_order(const Batch& batch, std::span<const SortKey> keys) {
  constexpr std::size_t long_run = 16;
  const auto is_plain = [&](const SortKey& key) { return is_plain_key(batch[key.column], key); };
  const auto follows = [&](std::size_t row) {
    return compare_rows(batch, row - 1, batch, row, keys) <= 0;
  };
  if (batch.rows() <= 4 * long_run || !std::ranges::all_of(keys.subspan(1), is_plain) ||
      compare_rows(batch, long_run, batch, 2 * long_run, keys.first(1)) != 0) {
    return false;
  }
  RowList starts = key_starts(batch, keys.first(1));
  starts.push_back(static_cast<std::uint32_t>(batch.rows()));
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    const auto ascends = [&](const SortKey& key) {
      return std::ranges::is_sorted(
          batch[key.column].ints().subspan(starts[i], starts[i + 1] - starts[i]));
    };
    if ((i != 0 && !follows(starts[i])) || !std::ranges::all_of(keys.subspan(1), ascends)) {
      return false;
    }
  }
  return true;
}

// The letters of a text differ only in some bits of each byte, and the others would waste room.
DigitRange narrowed(std::span<Word> digits) {
  constexpr int worthwhile = 4;
  const DigitRange range = range_of(digits);
  const int width =
      64 - std::countl_zero(range.greatest - range.least) - std::countr_zero(range.varying);
  if (digits.size() < 256 || std::popcount(range.varying) + worthwhile > width) {
    return range;
  }
  std::array ends{range.least, range.greatest, range.varying};
  squeeze(ends, range.varying);
  squeeze(digits, range.varying);
  return {ends[0], ends[1], ends[2]};
}

class RowSorter {
 public:
  RowSorter(const Batch& batch, const SortKeys& keys)
      : batch_(batch),
        keys_(keys),
        digits_(batch.rows() * sizeof(Word)),
        words_(batch.rows() * sizeof(Word)) {}

  void sort(RowList& rows) {
    constexpr std::size_t few = 8;
    pending_.push_back({rows, {}});
    while (!pending_.empty()) {
      const Ties ties = pending_.back();
      pending_.pop_back();
      if (ties.rows.size() <= few) {
        sort_by_insertion(ties);
      } else {
        sort_by_words(ties);
      }
    }
  }

 private:
  void sort_by_insertion(const Ties& ties) const {
    const auto keys = std::span(keys_).subspan(ties.next.key);
    for (std::size_t i = 1; i < ties.rows.size(); ++i) {
      for (std::size_t j = i;
           j > 0 && compare_rows(batch_, ties.rows[j], batch_, ties.rows[j - 1], keys) < 0; --j) {
        std::swap(ties.rows[j], ties.rows[j - 1]);
      }
    }
  }

  // All bits of a price vary, but few of its cents do, which leaves room in a word for later keys.
  bool read_decimals(const Column& column, RowSpan rows, Word flip) {
    constexpr std::size_t sample = 16;
    if (rows.size() < 4 * sample) {
      return false;
    }
    const double scale = decimal_scale(take(column, rows.first(sample)).floats());
    auto* whole = digits_.as<std::int64_t>();
    for (std::size_t done = 0; done < rows.size(); done += batch_rows) {
      const RowSpan some = rows.subspan(done, std::min(batch_rows, rows.size() - done));
      if (scale == 0 || !scale_decimals(take(column, some).floats(), scale, whole + done)) {
        return false;
      }
      for (Word& digit : std::span(digits_.as<Word>() + done, some.size())) {
        digit ^= top_bit ^ flip;
      }
    }
    return true;
  }

  // Texts of up to 8 bytes are one digit, unless one ends in a zero, which only its length shows.
  bool read_short_texts(const Column& column, RowSpan rows, Word flip) {
    const TextCell* cells = Storage::cells(column);
    Word* const out = digits_.as<Word>();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const TextCell& cell = cells[rows[i]];
      if (cell.size > sizeof(Word) || (cell.size != 0 && cell.bytes[cell.size - 1] == 0)) {
        return false;
      }
      out[i] = __builtin_bswap64(bits_at<Word>(cell.bytes.data())) ^ flip;
    }
    return true;
  }

  // Fills `digits_`, and returns the digit after this one. One that `is_alone` has a word to
  // itself.
  Digit read_digit(RowSpan rows, Digit digit, bool is_alone) {
    const Column& column = batch_[keys_[digit.key].column];
    const SortKey& key = keys_[digit.key];
    const Word flip = (digit.part == 0 ? key.nulls_first : key.descending) ? ~Word{0} : 0;
    const auto fill = [rows, flip, out = digits_.as<Word>()](auto digit_of) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        out[i] = digit_of(rows[i]) ^ flip;
      }
    };
    if (digit.part == 0) {
      fill([nulls = Storage::nulls(column)](std::uint32_t row) { return Word{nulls[row]}; });
      return {digit.key, 1};
    }
    if (column.type() == Type::Float64) {
      if (is_alone || !read_decimals(column, rows, flip)) {
        fill([values = column.floats()](std::uint32_t row) { return float_digit(values[row]); });
      }
    } else if (column.type() != Type::Text) {
      fill([values = Storage::words(column)](std::uint32_t row) { return values[row] ^ top_bit; });
    } else if (digit.part != 1 || !read_short_texts(column, rows, flip)) {
      digit.part += shared_bytes(column, rows, (digit.part - 1) * sizeof(Word)) / sizeof(Word);
      const std::size_t offset = (digit.part - 1) * sizeof(Word);
      const TextCell* cells = Storage::cells(column);
      if (std::ranges::any_of(rows, [=](std::uint32_t row) { return cells[row].size > offset; })) {
        fill([&column, offset](std::uint32_t row) { return text_digit(column, row, offset); });
        return {digit.key, digit.part + 1};
      }
      fill([cells](std::uint32_t row) { return Word{cells[row].size}; });
    }
    return {digit.key + 1, 0};
  }

  // Fills `words_` with as many leading bits of the keys as fit `room`. Returns the first digit
  // that it did not take whole.
  Digit pack_words(RowSpan rows, Digit digit, int room) {
    const std::span digits(digits_.as<Word>(), rows.size());
    const std::span words(words_.as<Word>(), rows.size());
    std::ranges::fill(words, 0);
    for (const int all_room = room; digit.key < keys_.size() && room > 0;) {
      if (digit.part == 0 && !batch_[keys_[digit.key].column].may_have_nulls()) {
        digit.part = 1;
      }
      const bool is_alone = room == all_room && digit.key + 1 == keys_.size();
      const Digit next = read_digit(rows, digit, is_alone);
      if (const auto [least, greatest, varying] = narrowed(digits); varying != 0) {
        const int top = 64 - std::countl_zero(greatest - least);
        const int width = top - std::countr_zero(varying);
        const int taken = std::min(width, room);
        shift_in(digits, least, top - taken, taken, words.data());
        if (taken < width) {
          return digit;
        }
        room -= taken;
      }
      digit = next;
    }
    return digit;
  }

  void sort_by_words(const Ties& ties) {
    const int index_bits = 64 - std::countl_zero(Word{ties.rows.size() - 1});
    const Digit next = pack_words(ties.rows, ties.next, 64 - index_bits);
    const std::span words(words_.as<Word>(), ties.rows.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
      words[i] = words[i] << index_bits | i;
    }
    if (!std::ranges::is_sorted(words)) {
      thread_local const hwy::Sorter sort_words;
      sort_words(words.data(), words.size(), hwy::SortAscending());
      auto* unsorted = digits_.as<std::uint32_t>();
      std::ranges::copy(ties.rows, unsorted);
      for (std::size_t i = 0; i < words.size(); ++i) {
        ties.rows[i] = unsorted[words[i] & ((Word{1} << index_bits) - 1)];
      }
    }
    if (next.key == keys_.size()) {
      return;
    }
    const auto tie = [unit = Word{1} << index_bits](Word a, Word b) { return (a ^ b) < unit; };
    for (auto begin = words.begin();
         (begin = std::adjacent_find(begin, words.end(), tie)) != words.end();) {
      const auto end = std::find_if_not(begin, words.end(), [&](Word w) { return tie(w, *begin); });
      const auto first = static_cast<std::size_t>(begin - words.begin());
      pending_.push_back({ties.rows.subspan(first, static_cast<std::size_t>(end - begin)), next});
      begin = end;
    }
  }

  const Batch& batch_;
  const SortKeys& keys_;
  Buffer digits_;
  Buffer words_;
  std::vector<Ties> pending_;
};

}  // namespace

RowList sort_rows(const Batch& batch, const SortKeys& keys) {
  RowList rows = all_rows(batch.rows());
  // The sort is stable, so last keys that are in order already, as times often are, are of no use.
  SortKeys needed = keys;
  while (!needed.empty() && !rows.empty() &&
         is_in_order(batch[needed.back().column], needed.back())) {
    needed.pop_back();
  }
  if (!needed.empty() && !are_series_in_order(batch, needed)) {
    RowSorter(batch, needed).sort(rows);
  }
  return rows;
}

std::vector<std::uint64_t> leading_digits(const Column& column, const SortKey& key) {
  std::vector<Word> digits(column.size());
  const auto fill = [&digits, flip = key.descending ? ~Word{0} : 0](auto digit_of) {
    for (std::uint32_t row = 0; row < digits.size(); ++row) {
      digits[row] = digit_of(row) ^ flip;
    }
  };
  if (column.type() == Type::Float64) {
    fill([values = column.floats()](std::uint32_t row) { return float_digit(values[row]); });
  } else if (column.type() == Type::Text) {
    fill([&column](std::uint32_t row) { return text_digit(column, row, 0); });
  } else {
    fill([values = Storage::words(column)](std::uint32_t row) { return values[row] ^ top_bit; });
  }
  for (std::size_t row = 0; column.may_have_nulls() && row < digits.size(); ++row) {
    digits[row] = !column.is_null(row) ? digits[row] : key.nulls_first ? 0 : ~Word{0};
  }
  return digits;
}

Batch sorted(const Batch& batch, const SortKeys& keys) {
  const RowList order = sort_rows(batch, keys);
  return std::ranges::is_sorted(order) ? batch : take(batch, order);
}

}  // namespace quern::detail
