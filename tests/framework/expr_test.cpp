#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>

#include "support/layouts.h"
#include "support/random.h"
#include "support/selection.h"
#include "support/table.h"

namespace quern::test {
namespace {

using Int = std::optional<std::int64_t>;

void expect_results(const Selections& cases) {
  const Table table({{"n", ints({7})},
                     {"big", ints({std::numeric_limits<std::int64_t>::max()})},
                     {"none", ints({null})},
                     {"Adj Close", floats({2.5})},
                     {"größe", texts({"it's"})},
                     {"day", ints({19'782}, Type::Date)}});  // 2024-02-29
  expect_selected(table, cases);
}

TEST(Expr, OperatorsBindAsInSql) {
  expect_results({{"1 + 2 * n, (1 + 2) * n, n - 2 - 1, -n % 4, - -n", "15,21,4,-3,7"},
                  {"true or true and false, not n = 8, not false and false", "true,true,false"},
                  {"n between 1 and 7 and true, n not between 1 and 3 + 4", "true,false"},
                  {"n + none is null, n IS NOT NULL", "true,true"},
                  {"-9223372036854775808, 1e-2, .5", "-9223372036854775808,0.01,0.5"}});
}

TEST(Expr, NamesMatchInAnyCaseAndMayBeQuoted) {
  expect_results({{R"(N, "adj close", größe = 'it''s')", "7,2.5,true"},
                  {quote_name("Adj Close") + ", " + quote_text("'a'"), "2.5,'a'"}});
}

TEST(Expr, DivisionGivesAFloatOrNull) {
  expect_results({{"n / 2, n / 0, n % 0, 0.0 / 0, (-big - 1) % -1", "3.5,,,,0"}});
}

TEST(Expr, IntegersAndFloatsCompareExactly) {
  expect_results({{"big < 9223372036854775808.0, big = big + 0.0, n = 7.0", "true,false,true"},
                  {"9007199254740993 > 9007199254740992.0, -0.0 = 0", "true,true"}});
}

TEST(Expr, ListsFollowThreeValuedLogic) {
  expect_results({{"n in (7, null), n in (1, null), n not in (1, null)", "true,,"},
                  {"n in (9, 8, 7, 6, 5), n in (1, 2, 3, 4, 5)", "true,false"},
                  {"none in (0, 1, 2, 3, 4), größe in ('a', 'z', 'it''s', 'c', 'd')", ",true"}});
}

TEST(Expr, DatesCountDaysAndReadText) {
  expect_results({{"year(day), quarter(day), month(day + 1), day(day - 29)", "2024,1,3,31"},
                  {"day - date '2023-02-28', day > '2024-02-28'", "366,true"},
                  {"day < '2024-02-29 00:01', day + time '9:30'", "true,2024-02-29 09:30:00"},
                  {"date(timestamp '1969-12-31 23:00')", "1969-12-31"}});
}

TEST(Expr, CastsConvertOrFail) {
  expect_results({{"cast(n as text), cast(' 12 ' as int64), cast(2.5 as int64)", "7,12,3"},
                  {"cast(none as text), cast(n as bool), cast('NA' as double)", ",true,"},
                  {"cast(größe as int64)", "error: column \"größe\": \"it's\" is not a number"},
                  {"cast(big * 2.0 as int64)",
                   "error: integer overflow: 1.8446744073709552e+19 does not fit int64"}});
}

TEST(Expr, OverflowIsAnErrorOnlyWhereItsValueIsUsed) {
  expect_results({{"big + 1", "error: integer overflow in \"big + 1\""},
                  {"-(-big - 1)", "error: integer overflow in \"-(-big - 1)\""},
                  {"day + 3000000", "error: date overflow in \"day + 3000000\""},
                  {"big * n > 0 and true", "error: integer overflow in \"big * n\""},
                  {"big * n is null", "error: integer overflow in \"big * n\""},
                  {"big * n > 0 and false, n = 7 or big * n > 0", "false,true"},
                  {"case when n > 7 then big + n else 0 end, coalesce(n, big + n)", "0,7"},
                  {"none - (-big - 1)", ""}});
}

TEST(Expr, MistakesArePointedAt) {
  const auto pointed = [](std::string_view message, const std::string& text, std::size_t column) {
    return std::pair(text, fmt::format("{}\n    {}\n    {:>{}}", message, text, "^", column));
  };
  expect_results(
      {pointed("usage error: expected a value or a name, not \"*\"", "n + * 2", 5),
       pointed("usage error: expected \")\", not the end", "(n + 1", 7),
       pointed("usage error: this quote is never closed", "größe = 'a", 9),
       pointed("error: \"day\" is of type date, where a number is needed", "2 * day", 5),
       pointed("error: \"2023-02-29\" is a date that does not exist", "day = '2023-02-29'", 7),
       pointed("error: year takes 1 argument, not 2", "1 + year(day, 2)", 5),
       pointed("error: sum is an aggregate, where a value of one row is needed\n"
               "  select it under a name, and use that name in `having` or `order_by`",
               "sum(sum(n))", 5)});
}

TEST(Expr, UnknownNamesGetASuggestion) {
  const Table table({{"close", floats({1})}});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "\"close\"?", selected(table, "clsoe"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "\"month\"?", selected(table, "mont(close)"));
}

TEST(Expr, DeepNestingIsRefusedButALongChainIsNot) {
  const Table table({{"n", ints({7})}});
  std::string sum = "n";
  std::string chain = "n = 0";
  for (int i = 0; i < 5000; ++i) {
    sum += " + 1";
    chain += fmt::format(" or n = {}", i);
  }
  for (const std::string& deep : {sum, std::string(100'000, '('), std::string(100'000, '-')}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "nested deeper than", selected(table, deep));
  }
  EXPECT_EQ(selected(table, chain), "true");
}

/// An expression, and its value in each row as worked out a row at a time. True is 1.
struct Formula {
  std::string text;
  std::vector<Int> values;
};

/// Makes random formulas on the columns a and b, which hold every pair of some values.
class Formulas {
 public:
  Formulas() {
    constexpr std::array<Int, 5> values{null, -2, 0, 1, 3};
    for (const Int a : values) {
      a_.values.insert(a_.values.end(), values.size(), a);
      b_.values.insert(b_.values.end(), values.begin(), values.end());
    }
  }

  Table table() const { return Table({{"a", ints(a_.values)}, {"b", ints(b_.values)}}); }

  Formula number(int depth) {
    if (depth == 0) {
      const auto constant = [this](const char* text, Int value) {
        return Formula{text, std::vector(a_.values.size(), value)};
      };
      return random_.pick(std::array{a_, b_, a_, b_, constant("1", 1), constant("null", null)});
    }
    const Formula p = number(depth - 1);
    const Formula q = number(depth - 1);
    switch (random_.below(6)) {
      case 0: return join("({} - {})", p, q, [](Int x, Int y) { return x && y ? *x - *y : Int(); });
      case 1: return join("({} * {})", p, q, [](Int x, Int y) { return x && y ? *x * *y : Int(); });
      case 2: return join("coalesce({}, {})", p, q, [](Int x, Int y) { return x ? x : y; });
      case 3: return join("nullif({}, {})", p, q, [](Int x, Int y) { return x == y ? null : x; });
      case 4:
        return join("case {} when {} then 1 else 0 end", p, q,
                    [](Int x, Int y) { return Int(x && x == y); });
      default:
        return join("case when {} then {} end", condition(depth - 1), q,
                    [](Int x, Int y) { return x == 1 ? y : null; });
    }
  }

  Formula condition(int depth) {
    const bool compares = depth == 0 || random_.one_in(4);
    const Formula p = compares ? number(depth) : condition(depth - 1);
    const Formula q = compares ? number(depth) : condition(depth - 1);
    switch (random_.below(3) + (compares ? 0 : 3)) {
      case 0: return join("({} > {})", p, q, [](Int x, Int y) { return x && y ? x > y : Int(); });
      case 1: return join("({} = {})", p, q, [](Int x, Int y) { return x && y ? x == y : Int(); });
      case 2: return join("({} is null)", p, q, [](Int x, Int) { return Int(!x); });
      case 3: return join("({} and {})", p, q, [](Int x, Int y) { return kleene(x, y, 0); });
      case 4: return join("({} or {})", p, q, [](Int x, Int y) { return kleene(x, y, 1); });
      default: return join("(not {})", p, q, [](Int x, Int) { return x ? 1 - *x : x; });
    }
  }

 private:
  static Int kleene(Int x, Int y, std::int64_t decider) {
    if (x == decider || y == decider) {
      return decider;
    }
    return x && y ? x : null;
  }

  static Formula join(const char* pattern, const Formula& p, const Formula& q,
                      Int (*value)(Int, Int)) {
    Formula joined{fmt::format(fmt::runtime(pattern), p.text, q.text), {}};
    for (std::size_t row = 0; row < p.values.size(); ++row) {
      joined.values.push_back(value(p.values[row], q.values[row]));
    }
    return joined;
  }

  Random random_{1};
  Formula a_{"a", {}};
  Formula b_{"b", {}};
};

TEST(Expr, RandomFormulasAgreeWithARowAtATime) {
  Formulas formulas;
  const Table table = formulas.table();
  for (int round = 0; round < 600; ++round) {
    const Formula formula = round % 2 == 0 ? formulas.number(3) : formulas.condition(3);
    std::string expected;
    for (const Int value : formula.values) {
      expected += (value ? std::to_string(*value) : "") + "\n";
    }
    ASSERT_EQ(selected(table, "cast(" + formula.text + " as int64)") + "\n", expected)
        << formula.text;
  }
}

TEST(Expr, RandomFiltersKeepTheRowsWhereTheyAreTrue) {
  Formulas formulas;
  const Table table = formulas.table();
  for (int round = 0; round < 300; ++round) {
    const Formula formula = formulas.condition(3);
    const Job job = [&](Context& context) {
      return table.rows(context).where(formula.text).aggregate("count(*) as n");
    };
    ASSERT_EQ(run(job), fmt::format("n\n{}\n", std::ranges::count(formula.values, Int(1))))
        << formula.text;
  }
}

}  // namespace
}  // namespace quern::test
