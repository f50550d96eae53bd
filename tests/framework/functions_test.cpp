// The functions of numbers and of text.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/rounding.h"
#include "support/random.h"
#include "support/selection.h"

namespace quern::test {
namespace {

Table one_row() {
  return Table({{"n", ints({-7})},
                {"x", floats({-2.5})},
                {"big", ints({std::numeric_limits<std::int64_t>::max()})},
                {"none", ints({null})},
                {"word", texts({"Größe €5"})},
                {"blank", texts({null})}});
}

TEST(NumberFunctions, KeepIntegersExact) {
  expect_selected(one_row(), {{"abs(n), abs(x), floor(x), ceil(x), round(x)", "7,2.5,-3,-2,-3"},
                              {"big - floor(big), big - ceil(big), big - round(big, 2)", "0,0,0"},
                              {"round(n, -1), round(-1250, -2), round(1249, -2)", "-10,-1300,1200"},
                              {"round(big, -20), round(n, -big - 1), round(n, big)", "0,0,-7"},
                              {"abs(none), round(x, none), floor(null)", ",,"}});
  expect_refused(one_row(), {{"abs(-big - 1)", "integer overflow in \"abs(-big - 1)\""},
                             {"round(big, -1)", "integer overflow"},
                             {"round(big, -19)", "integer overflow"},
                             {"round(1.7e308, -308)", "float64 overflow"},
                             {"round(x, 0.5)", "where int64 is needed"}});
}

TEST(NumberFunctions, RoundGoesByTheShortestText) {
  expect_selected(
      one_row(),
      {{"round(2.675, 2), round(-1.005, 2), round(2.6749999999999994, 2)", "2.68,-1.01,2.67"},
       {"round(1250.0, -2), round(1.5e-30, 30), round(1e300, 5)", "1300,2e-30,1e+300"},
       {"round(-0.4), round(-0.001, 2), ceil(-0.5), round(x, big), round(x, -big)",
        "0,0,0,-2.5,0"}});
}

TEST(NumberFunctions, RoundAgreesWithRoundingTheDigits) {
  Random random(1);
  for (int round = 0; round < 20'000; ++round) {
    const std::int64_t kept = random.between(0, std::int64_t{1} << random.below(40));
    const std::int64_t dropped = random.pick(std::vector{499L, 500L, 501L, random.between(0, 999)});
    const std::int64_t places = random.between(-5, 25);
    const char* sign = random.one_in(2) ? "-" : "";
    const std::string text = fmt::format("{}{}.{:03}e{}", sign, kept, dropped, -places);
    ASSERT_EQ(detail::round_to_places(std::stod(text), places),
              std::stod(fmt::format("{}{}e{}", sign, kept + dropped / 500, -places)))
        << text;
  }
}

TEST(NumberFunctions, AreNullOutsideTheirDomain) {
  expect_selected(one_row(),
                  {{"sqrt(6.25), pow(n, 2), pow(4, -0.5), exp(0), ln(1)", "2.5,49,0.5,1,0"},
                   {"exp(x), ln(-n)", fmt::format("{},{}", std::exp(-2.5), std::log(7))},
                   {"sqrt(n), ln(n), ln(0), pow(n, 0.5), pow(0, n), exp(none)", ",,,,,"}});
  expect_refused(one_row(),
                 {{"exp(710)", "float64 overflow"}, {"pow(n, 400)", "float64 overflow"}});
}

TEST(NumberFunctions, LeastAndGreatestSkipNulls) {
  expect_selected(one_row(),
                  {{"least(none, 3, 5), greatest(n, none), greatest(n, x)", "3,-7,-2.5"},
                   {"least(none, null), greatest(null), least(blank, 'Z', word)", ",,Größe €5"},
                   {"greatest(date '2024-01-02', '2024-01-10')", "2024-01-10"}});
  expect_refused(one_row(), {{"least(1, big + 1)", "integer overflow"}});
}

TEST(TextFunctions, CountCharacters) {
  expect_selected(
      one_row(),
      {{"length(word), length(''), length(blank), trim('  a b ')", "8,0,,a b"},
       {"substr(word, 3, 2), substr(word, 7), substr(word, 0, 3), substr(word, -5)",
        "öß,€5,Gr,Größe €5"},
       {"length(substr(word, big, big)), length(substr(word, -big - 1, big))", "0,0"},
       {"lpad(word, 3), lpad(word, 11, 'äb'), lpad(700, 5, '0')", "Grö,äbäGröße €5,00700"},
       {"lpad('a', 2), lpad('a', 5, ''), length(lpad('a', n))", " a,a,0"}});
  expect_refused(one_row(), {{"substr(word, 1, n)", "a negative length"},
                             {"length(n)", "where text is needed"},
                             {"lpad()", "takes 2 to 3 arguments"}});
}

TEST(TextFunctions, ChangeTheCaseOfAnyLetter) {
  expect_selected(one_row(), {{"upper(word), lower(word), upper(blank)", "GRÖßE €5,größe €5,"},
                              {"upper('яıⱥ𐐨'), lower('ЯIȺ𐐀')", "ЯIȺ𐐀,яiⱥ𐐨"}});
}

TEST(TextFunctions, JoinAndReplace) {
  expect_selected(one_row(),
                  {{"concat(n, none, '/', x, true), 'a' || n || word", "-7/-2.5true,a-7Größe €5"},
                   {"(word || blank) is null, concat(blank) = ''", "true,true"},
                   {"replace(word, 'öß', 'oss'), replace('aaa', 'aa', 'b')", "Grosse €5,ba"},
                   {"replace('ab', '', 'x'), replace('abab', 'b', '')", "ab,aa"}});
}

TEST(TextFunctions, GrowthHasALimit) {
  expect_selected(one_row(), {{"length(lpad('a', 65537))", "65537"},
                              {"length(replace(lpad('', 65536), ' ', 'ab'))", "131072"}});
  expect_refused(one_row(), {{"lpad('a', 65538)", "limit of 65536 bytes"},
                             {"lpad(word, big, '€')", "limit of 65536 bytes"},
                             {"replace(lpad('', 60000), ' ', lpad('', 60000))", "limit of"}});
}

// fnmatch sees each b where `like` sees a character of three bytes.
TEST(TextFunctions, LikeAgreesWithFnmatch) {
  Random random(1);
  std::vector<std::optional<std::string>> words;
  std::vector<std::optional<std::string>> patterns;
  std::vector<bool> expected;
  for (int row = 0; row < 20'000; ++row) {
    words.emplace_back(random.text(random.below(8), "ab"));
    std::string glob = random.text(random.below(7), "ab%%_");
    patterns.emplace_back(glob);
    std::ranges::replace(glob, '%', '*');
    std::ranges::replace(glob, '_', '?');
    expected.push_back(fnmatch(glob.c_str(), words.back()->c_str(), 0) == 0);
  }
  const Table table({{"word", texts(words)}, {"pattern", texts(patterns)}});
  EXPECT_TRUE(selected(table, "replace(word, 'b', '€') like replace(pattern, 'b', '€')") ==
              fmt::format("{}", fmt::join(expected, "\n")));
}

TEST(TextFunctions, LikeTakesConstantsAndNeverBacktracks) {
  expect_selected(one_row(),
                  {{"word like 'Gr__e%', word like 'g%', word not like '%€_'", "true,false,false"},
                   {"blank like '%', word like null", ","},
                   {"lpad('', 9999, 'a') like lpad('b%', 200, '%a_')", "false"}});
}

TEST(TextFunctions, RegexpExtractGivesAGroupOrNull) {
  expect_selected(
      one_row(),
      {{R"(regexp_extract(word, 'r..'), regexp_extract(word, '(.)(\d)'))", "röß,€"},
       {R"(regexp_extract(word, '(.)(\d)', 2), regexp_extract(word, '(.)\d', 0))", "5,€5"},
       {"regexp_extract(word, 'z') is null, regexp_extract(word, '(z)?G') is null", "true,true"},
       {"regexp_extract('', '(z*)') = '', regexp_extract(blank, '') is null", "true,true"}});
  expect_refused(one_row(), {{"regexp_extract(word, '(')", "is not valid"},
                             {"regexp_extract(word, '(a)', 2)", "has no group 2"},
                             {R"(regexp_extract(word, 'r\C'))", "cuts a character"},
                             {"regexp_extract(word, word)", "must be a constant"}});
}

}  // namespace
}  // namespace quern::test
