#include "kernels/time/time_pattern.h"

#include <gtest/gtest.h>

#include <array>
#include <ctime>

#include "kernels/format_value.h"
#include "quern/clock.h"
#include "quern/error.h"
#include "support/random.h"
#include "support/table.h"

namespace quern::test {
namespace {

using detail::TimePattern;

constexpr std::int64_t nanos_a_second = 1'000'000'000;

TEST(Period, IsNanosecondsOrMonths) {
  const std::vector<std::tuple<std::string, std::int64_t, std::int64_t>> cases{
      {"7ns", 7, 0},
      {"2us", 2000, 0},
      {"250ms", nanos_a_second / 4, 0},
      {"30s", 30 * nanos_a_second, 0},
      {"5m", 300 * nanos_a_second, 0},
      {"1h", 3600 * nanos_a_second, 0},
      {"106751d", 106'751 * nanos_a_second * 86'400, 0},
      {"2w", 1'209'600 * nanos_a_second, 0},
      {"3mo", 0, 3},
      {"2y", 0, 24}};
  for (const auto& [text, nanos, months] : cases) {
    const Period period = parse_period(text).value();
    EXPECT_EQ(std::pair(period.nanos, period.months), std::pair(nanos, months)) << text;
  }
}

TEST(Period, NeedsAPositiveCountThatFits) {
  for (const char* text : {"", "5", "m", "0s", "-1d", "+1d", "1.5h", "1 d", "1M", "1h30m",
                           "106752d", "9223372036854775808ns", "768614336404564651y"}) {
    EXPECT_FALSE(parse_period(text)) << text;
  }
}

// The value as quern writes it, or why there is none.
std::string parsed(std::string_view pattern, std::string_view text,
                   std::uint32_t first_year = TimePattern::default_first_year) {
  try {
    const TimePattern compiled(pattern, first_year);
    compiled.expect_readable();
    const auto value = compiled.parse(text);
    return value ? detail::value_text(ints({value}, compiled.type()), 0) : compiled.why_not(text);
  } catch (const Error& error) {
    return error.what();
  }
}

using Cases = std::vector<std::array<const char*, 3>>;

TEST(TimePattern, ReadsEachField) {
  for (const auto& [pattern, text, expected] :
       Cases{{"dd-MMM-yy", "26-FEB-16", "2016-02-26"},
             {"MMMM d, yyyy", "september 3, 2020", "2020-09-03"},
             {"M/d/yyyy h:mm a", "1/12/2020 12:05 am", "2020-01-12 00:05:00"},
             {"hh 'o''clock' a", "12 o'clock PM", "12:00:00"},
             {"yyyy年M月", "2024年5月", "2024-05-01"},
             {"H:mm:ss.SSSSSS", "9:30:00.25", "09:30:00.25"},
             {"yyyyMMddTHHmmX", "20240506T0930-0430", "2024-05-06T14:00:00Z"},
             {"yyyy-MM-dd HH X", "2024-05-06 01 +02", "2024-05-05T23:00:00Z"},
             {"HHmmssSSS", "91804000", "09:18:04"},
             {"HHmmss", "0", "00:00:00"},
             {"Hmm", "123", "01:23:00"},
             {"yyMMdd", "50607", "2005-06-07"}}) {
    EXPECT_EQ(parsed(pattern, text), expected) << pattern;
  }
}

TEST(TimePattern, TwoDigitYearsFallInTheWindow) {
  EXPECT_EQ(parsed("yy", "40") + " " + parsed("yy", "39"), "1940-01-01 2039-01-01");
  EXPECT_EQ(parsed("yy", "69", 1970) + " " + parsed("yy", "70", 1970), "2069-01-01 1970-01-01");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "cannot start in", parsed("yy", "00", 9901));
}

TEST(TimePattern, SaysWhyItRefuses) {
  for (const auto& [pattern, text, expected] :
       Cases{{"dd/MM/yyyy", "29/02/1900", "a date that does not exist"},
             {"dd/MM/yyyy", "1/02/2000", "does not match"},
             {"dd/MM/yyyy", "01/02/20001", "does not match"},
             {"yyyyMMdd", "240506", "does not match"},
             {"HHmm", "", "does not match"},
             {"HHmm", "-1", "does not match"},
             {"yyyyMMddHHX", "2024050601+01:6", "does not match"},
             {"HHmm", "2400", "no valid time"},
             {"h a", "0 AM", "no valid time"},
             {"yyyyMMddHH", "2263010100", "outside the years"},
             {"YYYY", "", "\"YYYY\" means nothing"},
             {"yyyy 'a", "", "never closed"},
             {"--", "", "has no field"},
             {"dd/MM", "", "has no year"},
             {"yyyy-mm-dd", "", "has no month"},
             {"hh:mm", "", "hh and a"},
             {"yyyy yy", "", "twice"},
             {"yyyyMd", "", "one or two digits"}}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected, parsed(pattern, text)) << pattern;
  }
}

TEST(TimePattern, WritesAndReadsWhatStrftimeWrites) {
  Random random(1);
  for (const auto& [pattern, format] : {std::pair("yyyyMMddHHmmss", "%Y%m%d%H%M%S"),
                                        {"d MMMM yyyy, h:mm:ss a", "%-d %B %Y, %-I:%M:%S %p"},
                                        {"dd-MMM-yy hh.mm.ssa", "%d-%b-%y %I.%M.%S%p"},
                                        {"M/d/yy H:m:sX", "%-m/%-d/%y %-H:%-M:%-SZ"}}) {
    const TimePattern compiled(pattern, 1970);
    for (int round = 0; round < 2000; ++round) {
      const std::time_t seconds = random.between(0, 3 * nanos_a_second);
      std::tm fields{};
      std::array<char, 64> expected{};
      std::strftime(expected.data(), expected.size(), format, gmtime_r(&seconds, &fields));
      std::string text;
      compiled.format(seconds / 86'400, seconds % 86'400 * nanos_a_second, text);
      ASSERT_EQ(text, expected.data());
      ASSERT_EQ(compiled.parse(text), seconds * nanos_a_second) << text;
    }
  }
}

}  // namespace
}  // namespace quern::test
