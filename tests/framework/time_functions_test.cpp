#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <ctime>

#include "support/random.h"
#include "support/selection.h"

namespace quern::test {
namespace {

constexpr std::int64_t billion = 1'000'000'000;

Table one_moment() {
  return Table({{"t", ints({1'714'988'530 * billion + billion / 4}, Type::Timestamp)},
                {"day", ints({19'782}, Type::Date)},  // 2024-02-29
                {"code", ints({91'804'000})},
                {"none", ints({null})}});
}

std::string strftime_text(const char* format, const std::tm* fields) {
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, fields)};
}

/// Seeded instants from 1906 to 2096, and what libc writes of each on a zone's clock.
struct Sample {
  std::vector<std::optional<std::int64_t>> nanos;
  std::string texts;

  Sample(const char* zone, const char* format) {
    setenv("TZ", zone, 1);
    tzset();
    Random random(1);
    for (int row = 0; row < 3000; ++row) {
      const std::time_t seconds = random.between(-2 * billion, 4 * billion);
      nanos.emplace_back(seconds * billion + random.between(0, billion - 1));
      texts += (row == 0 ? "" : "\n") + strftime_text(format, std::localtime(&seconds));
    }
    unsetenv("TZ");
    tzset();
  }

  Table table() const { return Table({{"t", ints(nanos, Type::Instant)}}); }
};

TEST(TimeFunctions, PartsAgreeWithLibc) {
  const Sample sample("UTC", "%u,%G,%-V,%-H,%-M,%-S");
  EXPECT_TRUE(selected(sample.table(),
                       "weekday(t), iso_year(t), iso_week(t), hour(t), minute(t), "
                       "second(t)") == sample.texts);
  expect_selected(one_moment(), {{"hour(day), minute('9:30'), second(t), hour(null)", "0,30,10,"},
                                 {"iso_week('0001-01-01'), iso_week('9999-12-31')", "1,52"}});
  expect_refused(one_moment(), {{"hour(code)", "where a date or a time is needed"}});
}

TEST(TimeFunctions, BucketGivesTheStartOfThePeriod) {
  expect_selected(
      one_moment(),
      {{"t, bucket(t, '5m')", "2024-05-06 09:42:10.25,2024-05-06 09:40:00"},
       {"bucket(t, '1d'), bucket(day, '1w')", "2024-05-06,2024-02-26"},
       {"bucket(t, '1mo'), bucket(t, '3mo'), bucket(t, '10y')", "2024-05-01,2024-04-01,2020-01-01"},
       {"bucket('1969-12-31 23:59Z', '1h'), bucket('9:44', '15m')",
        "1969-12-31T23:00:00Z,09:30:00"},
       {"bucket('1969-12-28', '1w'), bucket('1969-12-28', '6mo')", "1969-12-22,1969-07-01"}});
  expect_refused(one_moment(), {{"bucket(t, '5')", "is not a period"},
                                {"bucket(t, '36h')", "whole days"},
                                {"bucket('9:30', '1d')", "below 1d"},
                                {"bucket('1969-01-01', '2000y')", "date overflow"},
                                {"bucket('0001-01-01', '1000w')", "date overflow"},
                                {"bucket('1677-09-21 00:13', '1h')", "timestamp overflow"}});
}

TEST(TimeFunctions, ParseAndFormatByPattern) {
  expect_selected(
      one_moment(),
      {{"day + parse_time(code, 'HHmmssSSS')", "2024-02-29 09:18:04"},
       {"parse_time(' 26-Feb-16', 'dd-MMM-yy'), parse_time('NA', 'yy'), parse_time(none, 'yyyy')",
        "2016-02-26,,"},
       {"format_time(t, 'd MMM h:mm:ss.SSS a'), format_time(day, 'MM/HH')",
        "6 May 9:42:10.250 AM,02/00"},
       {"format_time('1969-12-31 23:59:59.5Z', 'yy ss.SX')", "69 59.5Z"}});
  expect_refused(one_moment(), {{"parse_time(20230229, 'yyyyMMdd')", "a date that does not exist"},
                                {"parse_time('x', 'yyyy')", "does not match the pattern"},
                                {"parse_time(code, 'ddMM')", "has no year"},
                                {"format_time(t, 'HHX')", "has no zone"},
                                {"format_time('9:30', 'yyyy')", "has no year"}});
}

TEST(TimeFunctions, FromEpochKeepsTheDigits) {
  expect_selected(
      one_moment(),
      {{"from_epoch(86400), from_epoch(-1, 'ms')", "1970-01-02T00:00:00Z,1969-12-31T23:59:59.999Z"},
       {"from_epoch(1714988530.123, 's')", "2024-05-06T09:42:10.123Z"},
       {"from_epoch(1.5, 'us') = from_epoch(1500, 'ns'), from_epoch(none)", "true,"}});
  expect_refused(one_moment(), {{"from_epoch(1714988530123)", "instant overflow"},
                                {"from_epoch(1e300)", "instant overflow"},
                                {"from_epoch(code, 'h')", "is not a unit"}});
}

TEST(TimeFunctions, ZonesAgreeWithLibc) {
  for (const char* zone : {"America/New_York", "Australia/Lord_Howe", "Etc/GMT+5"}) {
    const Sample sample(zone, "%F %T,true");
    const std::string columns = fmt::format(
        "bucket(to_zone(t, '{0}'), '1s'), "
        "to_zone(to_zone(to_zone(t, '{0}'), '{0}'), '{0}') = to_zone(t, '{0}')",
        zone);
    EXPECT_TRUE(selected(sample.table(), columns) == sample.texts) << zone;
  }
}

TEST(TimeFunctions, ARepeatedClockTimeIsTheFirstAndASkippedOneAnError) {
  expect_selected(one_moment(),
                  {{"to_zone('2024-11-03 01:30', 'America/New_York')", "2024-11-03T05:30:00Z"},
                   {"to_zone(day, 'Asia/Kolkata')", "2024-02-28T18:30:00Z"}});
  expect_refused(one_moment(),
                 {{"to_zone('2024-03-10 02:30', 'America/New_York')", "skip 2024-03-10 02:30"},
                  {"to_zone('2262-04-11 23:00Z', 'Asia/Tokyo')", "timestamp overflow"},
                  {"to_zone('2262-04-11 23:00', 'America/Lima')", "instant overflow"}});
}

TEST(TimeFunctions, AZoneIsANameAndNeverAPath) {
  for (const char* name : {"", "Mars/Tharsis", "America", "localtime", "/usr/share/zoneinfo/UTC",
                           "Etc/../UTC", "file:UTC", "Etc//UTC"}) {
    expect_refused(one_moment(),
                   {{fmt::format("to_zone(t, '{}')", name), "there is no time zone"}});
  }
}

TEST(TimeFunctions, MistakesInConstantsPointAtThem) {
  for (const std::string name : {"bucket", "format_time", "to_zone"}) {
    const std::string call = name + "(t, 'q')";
    expect_refused(one_moment(),
                   {{call, fmt::format("{}\n    {:>{}}", call, "^", name.size() + 5)}});
  }
}

TEST(TimeFunctions, TodayIsTheUtcDate) {
  const auto now = [] {
    using namespace std::chrono;
    return floor<days>(system_clock::now()).time_since_epoch().count();
  };
  const auto before = now();
  const auto today = std::stol(selected(one_moment(), "today() - date '1970-01-01'"));
  EXPECT_TRUE(today == before || today == now()) << today;
}

}  // namespace
}  // namespace quern::test
