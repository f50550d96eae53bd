#include "kernels/convert.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>
#include <regex>

#include "kernels/parse_value.h"
#include "support/random.h"
#include "support/targets.h"

namespace quern::test {
namespace {

using detail::Fields;
using detail::RowList;
using Texts = std::vector<std::string>;
using Bits = std::optional<std::uint64_t>;  // empty for a declined field

/// Fields with as little padding as kernels may ask for, amid bytes that would pass for theirs.
class Block {
 public:
  Block(std::span<const std::string> texts, std::size_t shift, Random& random) {
    constexpr std::string_view filler = "0189.-,\xff";
    std::string text = random.text(detail::field_padding + shift, filler);
    for (const std::string& field : texts) {
      text += random.text(random.below(2), filler);
      begins_.push_back(static_cast<std::uint32_t>(text.size()));
      text += field;
      ends_.push_back(static_cast<std::uint32_t>(text.size()));
    }
    text += random.text(detail::field_padding, filler);
    text_.assign(text.begin(), text.end());
  }

  Fields fields() const { return {text_.data(), begins_.data(), ends_.data(), begins_.size()}; }

 private:
  std::vector<char> text_;
  RowList begins_;
  RowList ends_;
};

template <class Value>
struct Kernel {
  void (*vector)(const Fields&, Value*, RowList&);
  void (*scalar)(const Fields&, std::size_t, Value*, RowList&);
  Bits (*expected)(std::string_view);

  std::vector<Bits> convert(const Fields& fields, bool is_scalar) const {
    constexpr Value guard = 12345;
    std::vector<Value> out(fields.count + 1, guard);
    RowList declined;
    if (is_scalar) {
      scalar(fields, 0, out.data(), declined);
    } else {
      vector(fields, out.data(), declined);
    }
    EXPECT_EQ(out.back(), guard);
    EXPECT_EQ(std::ranges::adjacent_find(declined, std::greater_equal()), declined.end());
    std::vector<Bits> bits(fields.count);
    std::transform(out.begin(), out.end() - 1, bits.begin(), std::bit_cast<std::uint64_t, Value>);
    for (const std::uint32_t row : declined) {
      bits.at(row).reset();
    }
    return bits;
  }

  void check_block(const Fields& fields) const {
    const std::vector<Bits> twin = convert(fields, true);
    const std::vector<Bits> bits = convert(fields, false);
    for (std::size_t i = 0; i < fields.count; ++i) {
      ASSERT_EQ(bits[i], twin[i]) << '"' << fields[i] << "\", field " << i << " of " << bits.size();
    }
  }

  // The twin against the reference; then each target against the twin, on all texts at once and on
  // every count of fields at every alignment.
  void check(const Texts& texts) const {
    Random random(1);
    const Block whole(texts, 0, random);
    const std::vector<Bits> twin = convert(whole.fields(), true);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      ASSERT_EQ(twin[i], expected(texts[i])) << '"' << texts[i] << '"';
    }
    on_every_target([&] {
      check_block(whole.fields());
      for (std::size_t count = 0; count <= 35; ++count) {
        for (std::size_t shift = 0; shift < 64 && !testing::Test::HasFailure(); ++shift) {
          const auto some = std::span(texts).subspan(random.below(texts.size() - count), count);
          check_block(Block(some, shift, random).fields());
        }
      }
      check_among_plain(texts, twin, random);
    });
  }

  // Long stretches of plain fields take a route of their own, which one odd field must end.
  void check_among_plain(const Texts& texts, const std::vector<Bits>& twin, Random& random) const {
    std::array<Texts, 2> plain;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (twin[i] && texts[i].front() != '-' && texts[i].back() != '.') {
        plain[texts[i].size() <= 8 ? 0 : 1].push_back(texts[i]);
      }
    }
    for (int round = 0; round < 1500 && !testing::Test::HasFailure(); ++round) {
      Texts some(120 + random.below(200));
      const bool is_short = !plain[0].empty() && round % 2 == 0;
      for (std::string& text : some) {
        const Texts& kind = plain[is_short || (!plain[0].empty() && random.one_in(2)) ? 0 : 1];
        text = kind[random.below(kind.size())];
      }
      some[random.below(some.size())] = texts[random.below(texts.size())];
      check_block(Block(some, 0, random).fields());
    }
  }
};

std::string damaged(std::string text, Random& random) {
  constexpr std::string_view strays("./:-+e 0\x1e\xae\xb0\0", 12);
  return text.replace(random.below(text.size() + 1), random.below(2),
                      random.text(random.below(2), strays));
}

// The greatest length rises along the list, so that vectors hold short fields, long ones and both.
Texts number_texts() {
  Random random(2);
  Texts texts{"", "-", ".", "-.", "0", "-0", "-0.0", "00", "1.", ".1", "9007199254740993", "--1"};
  for (std::size_t longest = 1; longest <= 20; ++longest) {
    for (int i = 0; i < 3000; ++i) {
      std::string text =
          random.text(random.below(longest + 1), random.one_in(4) ? "09" : "0123456789");
      if (random.one_in(2)) {
        text.insert(random.below(text.size() + 1), ".");
      }
      text.insert(0, random.one_in(3) ? "-" : "");
      texts.push_back(random.one_in(5) ? damaged(text, random) : text);
    }
  }
  return texts;
}

bool is_plain(std::string_view text, std::string_view alphabet) {
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  return text.size() <= 16 && text.find_first_not_of(alphabet) == std::string_view::npos;
}

Bits by_fast_float(std::string_view text) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value);
  return is_plain(text, "0123456789.") && error == std::errc() && end == text.end() &&
                 std::abs(value) < 0x1p53
             ? Bits(std::bit_cast<std::uint64_t>(value))
             : std::nullopt;
}

Bits by_from_chars(std::string_view text) {
  std::int64_t value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return is_plain(text, "0123456789") && (text == std::to_string(value) || text == "-0")
             ? Bits(value)
             : std::nullopt;
}

std::string iso_date(int year, int month, int day) {
  return fmt::format("{:04}-{:02}-{:02}", year, month, day);
}

Bits by_chrono(std::string_view text) {
  if (text.size() != 10) {
    return std::nullopt;
  }
  const auto part = [text](std::size_t begin, std::size_t end) {
    int value = 0;
    std::from_chars(text.data() + begin, text.data() + end, value);
    return value;
  };
  const auto date = std::chrono::year(part(0, 4)) / part(5, 7) / part(8, 10);
  return date.ok() && part(0, 4) > 0 && text == iso_date(part(0, 4), part(5, 7), part(8, 10))
             ? Bits(std::chrono::sys_days(date).time_since_epoch().count())
             : std::nullopt;
}

TEST(Convert, DecimalsHaveTheBitsThatFastFloatGives) {
  Kernel<double>{detail::convert_decimals, detail::scalar::convert_decimals, by_fast_float}.check(
      number_texts());
}

TEST(Convert, IntegersAreThoseThatPrintAsTheyWereWritten) {
  Kernel<std::int64_t>{detail::convert_integers, detail::scalar::convert_integers, by_from_chars}
      .check(number_texts());
}

TEST(Convert, DatesAreThoseOfChrono) {
  Random random(3);
  Texts texts;
  for (int year = 0; year <= 9999; ++year) {
    for (const int day : {101, 228, 229, 230, 301, 1231}) {
      texts.push_back(iso_date(year, day / 100, day % 100));
    }
    texts.push_back(iso_date(2024, year / 100, year % 100));
    texts.push_back(iso_date(year, 1 + year % 12, static_cast<int>(random.below(33))));
    texts.push_back(damaged(texts.back(), random));
  }
  Kernel<std::int64_t>{detail::convert_dates, detail::scalar::convert_dates, by_chrono}.check(
      texts);
}

std::string random_time(Random& random) {
  const auto part = [&](std::size_t range) { return random.below(range + 2); };
  const std::string text = fmt::format("{:02}:{:02}:{:02}", part(24), part(60), part(60));
  return random.one_in(3) ? text : text + "." + random.text(random.below(11), "0123456789");
}

Bits by_regex(std::string_view text) {
  static const std::regex form(R"(([01]\d|2[0-3]):([0-5]\d):([0-5]\d)(\.(\d{1,9}))?)");
  std::cmatch parts;
  if (!std::regex_match(text.begin(), text.end(), parts, form)) {
    return std::nullopt;
  }
  const auto seconds =
      std::stoul(parts[1]) * 3600 + std::stoul(parts[2]) * 60 + std::stoul(parts[3]);
  return std::stoul(fmt::format("{}{:0<9}", seconds, parts[5].str()));
}

TEST(Convert, TimesAreThoseOfARegularExpression) {
  Random random(5);
  Texts texts(100, "09:30:00");
  for (int i = 0; i < 30'000; ++i) {
    texts.push_back(random.one_in(3) ? damaged(random_time(random), random) : random_time(random));
  }
  texts.insert(texts.begin() + 200, {"", "1", "09:30"});
  Kernel<std::int64_t>{detail::convert_times, detail::scalar::convert_times, by_regex}.check(texts);
}

TEST(Convert, MomentsThatAreTakenAreThoseOfTheLenientParser) {
  Random random(6);
  constexpr std::array ends = {"", "", "Z", "+05:30", "-08:00", "+25:00", "+05:60"};
  Texts texts{"", "2024-05-06"};
  for (int i = 0; i < 30'000; ++i) {
    const std::string text = iso_date(1660 + i % 620, 1 + i % 12, 1 + i % 31) +
                             random.text(1, " T") + random_time(random) +
                             ends[random.below(ends.size())];
    texts.push_back(random.one_in(4) ? damaged(text, random) : text);
  }
  const Block block(texts, 0, random);
  for (const Type type : {Type::Timestamp, Type::Instant}) {
    std::vector<std::int64_t> values(texts.size());
    RowList declined;
    detail::convert_moments(block.fields(), type, values.data(), declined);
    EXPECT_LT(declined.size(), texts.size() * 9 / 10);
    for (std::uint32_t row = 0; row < texts.size(); ++row) {
      if (!std::ranges::binary_search(declined, row)) {
        ASSERT_EQ(values[row], detail::parse_moment(texts[row]).value().as(type)) << texts[row];
      }
    }
  }
}

TEST(Convert, TextsAreTakenIfTheyAreAsciiAndNotEmpty) {
  Random random(4);
  Texts texts;
  RowList expected;
  for (std::uint32_t row = 0; row < 5000; ++row) {
    if (row == 0 || random.one_in(3)) {
      texts.push_back(random.text(random.below(70), "ab\x7f"));
    } else {
      texts.push_back(texts.back());
    }
    if (std::string& text = texts.back(); !text.empty() && random.one_in(2)) {
      text[random.below(text.size())] = random.one_in(4) ? '\xc3' : 'b';
    }
    if (texts.back().empty() || texts.back().find('\xc3') != std::string::npos) {
      expected.push_back(row);
    }
  }
  Column column(Type::Text, texts.size());
  RowList declined;
  detail::convert_texts(Block(texts, 0, random).fields(), column, declined);
  ASSERT_EQ(declined, expected);
  for (std::uint32_t row = 0; row < texts.size(); ++row) {
    ASSERT_TRUE(std::ranges::binary_search(declined, row) || column.text(row) == texts[row]) << row;
  }
}

void check_one_odd_text() {
  Random random(5);
  const Texts odd = {"", "\xc3", "elevenbytes\xc3", "thirteenbytes"};
  for (std::uint32_t trial = 0; trial < 400; ++trial) {
    Texts texts(100);
    std::ranges::generate(texts, [&] { return random.text(1 + random.below(12), "ab\x7f"); });
    const std::uint32_t place = trial / 4;
    texts[place] = odd[trial % 4];
    Column column(Type::Text, texts.size());
    RowList declined;
    detail::convert_texts(Block(texts, 0, random).fields(), column, declined);
    ASSERT_EQ(declined, trial % 4 == 3 ? RowList() : RowList{place});
    for (std::uint32_t row = 0; row < texts.size(); ++row) {
      ASSERT_TRUE(declined == RowList{row} || column.text(row) == texts[row]) << row;
    }
  }
}

TEST(Convert, OneOddTextIsSeenAnywhereAmongShortOnes) { on_every_target(check_one_odd_text); }

}  // namespace
}  // namespace quern::test
