// Text to single values, and back.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <limits>
#include <random>

#include "columns/calendar.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"
#include "support/random.h"
#include "support/targets.h"

namespace quern::test {
namespace {

using Limits = std::numeric_limits<std::int64_t>;

template <class Value>
std::string formatted(Type type, Value value) {
  std::vector<char> room(detail::format_room);
  return {room.data(),
          detail::formatter_for(type)(room.data(), std::bit_cast<std::uint64_t>(value))};
}

std::optional<std::int64_t> parsed(Type type, std::string_view text) {
  Column column(type, 1);
  return detail::parse_into(column, 0, text) ? std::optional(column.ints()[0]) : std::nullopt;
}

// The value in quern's own spelling, or why there is none.
std::string respelled(Type type, std::string_view text) {
  Column column(type, 1);
  return detail::parse_into(column, 0, text) ? detail::value_text(column, 0)
                                             : detail::why_not(type, text).substr(text.size() + 3);
}

std::string chrono_date(std::int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

std::string chrono_time(std::int64_t nanos) {
  const std::chrono::hh_mm_ss time{std::chrono::nanoseconds(nanos)};
  std::string fraction = fmt::format(".{:09}", time.subseconds().count());
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return fmt::format("{:02}:{:02}:{:02}{}", time.hours().count(), time.minutes().count(),
                     time.seconds().count(), fraction);
}

TEST(Values, FloatsPrintAsFmtPrintsThemAndReadBack) {
  Random random(1);
  std::vector<double> values{0, -0.0, 1e-4, 1e7, 9999999.99999999, 5e-324, 1e300};
  for (int i = 0; i < 100'000; ++i) {
    const auto digits = static_cast<double>(random.bits() >> random.between(10, 63));
    const double decimal = digits / std::pow(random.one_in(2) ? 10 : -10, random.between(0, 12));
    values.insert(values.end(),
                  {decimal, std::nextafter(decimal, 0), std::bit_cast<double>(random.bits())});
  }
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  for (const double value : values) {
    const std::string text = formatted(Type::Float64, value);
    ASSERT_EQ(text, fmt::to_string(value));
    ASSERT_EQ(detail::parse_float(text), value);
  }
}

TEST(Values, AColumnOfFloatsOfOrdinarySizesPrintsAsFmtPrintsIt) {
  std::mt19937_64 random(3);
  std::vector<std::uint64_t> all;
  while (all.size() < 600'000) {
    // Few bits make ties, and few digits make trailing zeros.
    const std::uint64_t bits = (1005 + random() % 45) << 52 | random() >> 12;
    const double decimal =
        static_cast<double>(random() >> (10 + random() % 54)) / std::pow(10, random() % 16);
    all.insert(all.end(),
               {bits, bits & ~std::uint64_t{0} << random() % 53,
                std::bit_cast<std::uint64_t>(-decimal), std::bit_cast<std::uint64_t>(decimal) + 1});
  }
  for (const double edge : {1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}) {
    for (std::uint64_t step = 0; step < 40; ++step) {
      all.push_back(std::bit_cast<std::uint64_t>(edge) - 20 + step);
    }
  }
  for (const double odd : {0.0, -0.0, 5e-324, 1e308, HUGE_VAL, -HUGE_VAL}) {
    all.insert(all.begin(), std::bit_cast<std::uint64_t>(odd));
  }
  std::vector<std::string> expected(all.size());
  std::ranges::transform(all, expected.begin(), [](std::uint64_t bits) {
    return fmt::to_string(std::bit_cast<double>(bits));
  });
  on_every_target([&] {
    for (std::size_t first = 0, count = 0; first < all.size(); first += count) {
      count = std::min<std::size_t>(100 - random() % 100, all.size() - first);
      std::vector<detail::ValueText> texts(count);
      detail::format_values(Type::Float64, std::span(all).subspan(first, count), texts.data());
      for (std::size_t i = 0; i < count; ++i) {
        ASSERT_EQ(std::string_view(texts[i].bytes.data(), texts[i].size), expected[first + i]);
      }
    }
  });
}

TEST(Values, AColumnInRunsPrintsEachOfItsValues) {
  std::mt19937_64 random(4);
  for (int turn = 0; turn < 200; ++turn) {
    std::vector<std::uint64_t> values;
    while (values.size() < 100) {
      const double value =
          std::array{0.0, -0.0, 1e300, static_cast<double>(random()) / 1e17}[random() % 4];
      values.resize(values.size() + random() % 60, std::bit_cast<std::uint64_t>(value));
    }
    std::vector<detail::ValueText> texts(values.size());
    detail::format_values(Type::Float64, values, texts.data());
    for (std::size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(std::string_view(texts[i].bytes.data(), texts[i].size),
                fmt::to_string(std::bit_cast<double>(values[i])));
    }
  }
}

TEST(Values, IntegersPrintAndReadBack) {
  Random random(2);
  std::vector<std::int64_t> values{Limits::min(), Limits::max(), 99'999'999, 100'000'000};
  for (int i = 0; i < 100'000; ++i) {
    values.push_back(static_cast<std::int64_t>(random.bits()) >> random.below(64));
  }
  for (const std::int64_t value : values) {
    ASSERT_EQ(formatted(Type::Int64, value), std::to_string(value));
    ASSERT_EQ(parsed(Type::Int64, std::to_string(value)), value);
  }
}

TEST(Values, AColumnOfDatesPrintsAsChronoHasThem) {
  std::vector<std::uint64_t> all;
  std::vector<std::string> expected;
  for (std::int64_t days = detail::last_day; days >= detail::first_day; days -= 11) {
    all.push_back(static_cast<std::uint64_t>(days));
    expected.push_back(chrono_date(days));
  }
  on_every_target([&] {
    std::vector<detail::ValueText> texts(all.size());
    detail::format_values(Type::Date, all, texts.data());
    for (std::size_t i = 0; i < all.size(); ++i) {
      ASSERT_EQ(std::string_view(texts[i].bytes.data(), texts[i].size), expected[i]);
    }
  });
}

TEST(Values, DatesAreThoseOfChrono) {
  EXPECT_EQ(chrono_date(detail::first_day), "0001-01-01");
  EXPECT_EQ(chrono_date(detail::last_day), "9999-12-31");
  // 11 shares no factor with the calendar's cycle, so this meets every day of that cycle.
  for (std::int64_t days = detail::first_day; days <= detail::last_day; days += 11) {
    const std::string text = chrono_date(days);
    ASSERT_EQ(formatted(Type::Date, days), text);
    ASSERT_EQ(parsed(Type::Date, text), days);
  }
}

TEST(Values, MomentsAreThoseOfChrono) {
  Random random(3);
  std::vector<std::int64_t> values{0, -1, Limits::max(), Limits::min()};
  for (int i = 0; i < 20'000; ++i) {
    const auto unit = static_cast<std::int64_t>(std::pow(10, random.below(12)));
    values.push_back(static_cast<std::int64_t>(random.bits()) / unit * unit);
  }
  for (const std::int64_t nanos : values) {
    constexpr std::int64_t day = 86'400'000'000'000;
    const std::int64_t in_day = (nanos % day + day) % day;
    const std::string date =
        chrono_date(floor<std::chrono::days>(std::chrono::nanoseconds(nanos)).count());
    const std::string time = chrono_time(in_day);
    for (const auto& [type, value, text] :
         {std::tuple(Type::Time, in_day, time),
          std::tuple(Type::Timestamp, nanos, fmt::format("{} {}", date, time)),
          std::tuple(Type::Instant, nanos, fmt::format("{}T{}Z", date, time))}) {
      ASSERT_EQ(formatted(type, value), text);
      ASSERT_EQ(parsed(type, text), value) << text;
    }
  }
}

TEST(Values, OtherSpellingsAreReadOrRefusedWithAReason) {
  using enum Type;
  const std::vector<std::tuple<Type, const char*, const char*>> cases{
      {Int64, "+7", "7"},
      {Int64, "+-7", "is not a number"},
      {Int64, "1.5", "is not a whole number that fits int64"},
      {Int64, "9223372036854775808", "is not a whole number that fits int64"},
      {Float64, "+.5E1", "5"},
      {Float64, "#n/A", ""},
      {Float64, "NaN", ""},
      {Float64, "nancy", "is not a number"},
      {Float64, "inf", "is not a number"},
      {Float64, "1e999", "is not a number"},
      {Float64, "1,5", "is not a number"},
      {Bool, "T", "true"},
      {Bool, "yes", "is neither true nor false"},
      {Date, "2024/5/6", "2024-05-06"},
      {Date, "2024/05-06", "is not a date, such as 2024-05-06"},
      {Date, "1900-02-29", "is a date that does not exist"},
      {Date, "2024-05-06 09:30", "has a time of day, where a date is expected"},
      {Time, "9:30", "09:30:00"},
      {Time, "24:00", "is not a time of day"},
      {Time, "09:30:00.1234567891", "is not a time of day"},
      {Timestamp, "2024-05-06", "2024-05-06 00:00:00"},
      {Timestamp, "2024-05-06 09:61", "has no valid time of day"},
      {Timestamp, "2024-05-06T09:30Z", "has a zone offset, where none is expected"},
      {Timestamp, "2263-01-01", "is outside the years 1677 to 2262, the range of a timestamp"},
      {Instant, "2024-05-06 21:30:00 -0400", "2024-05-07T01:30:00Z"},
      {Instant, "2024-05-06T01:00+05:30", "2024-05-05T19:30:00Z"},
      {Instant, "2024-05-06T01:00", "has no zone offset, but an instant needs one"}};
  for (const auto& [type, text, expected] : cases) {
    EXPECT_EQ(respelled(type, text), expected) << text;
  }
}

TEST(Values, TheirTypeIsTheNarrowestThatLosesNothing) {
  const std::vector<std::pair<std::vector<const char*>, const char*>> cases{
      {{"", "N/A", "-", "12"}, "int64"},
      {{"12", "1e3"}, "float64"},
      {{"007"}, "text"},
      {{"12345678901234567890"}, "text"},
      {{"TRUE", "false"}, "bool"},
      {{"T"}, "text"},
      {{"9:30"}, "time"},
      {{"2024-05-06", "2024-05-06 09:30"}, "timestamp"},
      {{"2024-05-06T09:30Z"}, "instant"},
      {{"2024-05-06T09:30Z", "2024-05-06 09:30"}, "text"},
      {{"2024-05-06", "1"}, "text"}};
  for (const auto& [texts, expected] : cases) {
    Type type = Type::Null;
    for (const char* text : texts) {
      type = detail::widest(type, detail::type_of_value(text));
    }
    EXPECT_EQ(type_name(type), expected) << texts.back();
  }
}

}  // namespace
}  // namespace quern::test
