#include "kernels/civil.h"

#include <gtest/gtest.h>

#include <chrono>
#include <numeric>
#include <vector>

#include "columns/calendar.h"
#include "support/targets.h"

namespace quern::test {
namespace {

using detail::CivilPart;

std::int64_t by_chrono(CivilPart part, std::int64_t day) {
  const std::chrono::year_month_day date(std::chrono::sys_days{std::chrono::days(day)});
  switch (part) {
    case CivilPart::Year: return int{date.year()};
    case CivilPart::Quarter: return (unsigned{date.month()} - 1) / 3 + 1;
    case CivilPart::Month: return unsigned{date.month()};
    default: return unsigned{date.day()};
  }
}

TEST(CivilParts, AreThoseOfChronoOnEveryDay) {
  std::vector<std::int64_t> days(detail::last_day - detail::first_day + 1);
  std::iota(days.begin(), days.end(), detail::first_day);
  std::vector<std::int64_t> expected(days.size());
  for (const auto part : {CivilPart::Year, CivilPart::Quarter, CivilPart::Month, CivilPart::Day}) {
    for (std::size_t i = 0; i < days.size(); ++i) {
      expected[i] = by_chrono(part, days[i]);
    }
    on_every_target([&] {
      std::vector<std::int64_t> parts(days.size());
      detail::civil_parts(part, days, parts.data());
      EXPECT_TRUE(parts == expected) << "part " << static_cast<int>(part);
    });
  }
}

}  // namespace
}  // namespace quern::test
