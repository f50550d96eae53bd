// Each rule by itself: a plan in, a plan out.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <regex>

#include "api/recipe.h"
#include "optimizer/rules.h"
#include "plan/build.h"
#include "plan/identity.h"
#include "plan/print.h"
#include "quern/functions.h"
#include "quern/sql.h"
#include "support/table.h"
#include "support/text_sink.h"

namespace quern::test {
namespace {

using detail::Plan;

class Optimizer : public testing::Test {
 protected:
  Dataset abc() { return abc_.rows(context); }
  Dataset ad() { return ad_.rows(context); }

  static const Plan& plan_of(const Dataset& rows) { return rows.recipe()->plan(); }
  static detail::Digest digest(const Dataset& rows) { return digest_of(plan_of(rows)); }

  Context context;

 private:
  Table abc_{{{"a", ints({1, 2})}, {"b", ints({3, 4})}, {"c", ints({5, 6})}}};
  Table ad_{{{"a", ints({1})}, {"d", ints({7})}}};
};

TEST_F(Optimizer, PushesFiltersPastSelectionsAndSorts) {
  const Plan plan = plan_of(abc().select("a + b as s, c").order_by("c").where("s > 4 and c < 6"));
  EXPECT_EQ(
      print_steps(plan),
      "read a source\ncompute a + b as s\nshuffle: sort by c\nkeep rows where s > 4 and c < 6\n");
  EXPECT_EQ(print_steps(push_filters(plan)),
            "read a source\nkeep, as they are read, rows where s > 4 and c < 6\n"
            "compute a + b as s\nshuffle: sort by c\n");
}

TEST_F(Optimizer, PushesAFilterOnlyIntoASideThatGetsNoNulls) {
  const auto pushed = [&](JoinKind kind, const char* condition) {
    const std::string steps = print_steps(
        push_filters(plan_of(abc().join(ad(), "a", {kind}).where(condition).select("b"))));
    return std::regex_replace(steps, std::regex(", by broadcast.*|compute.*\n"), "");
  };
  const char* keeps_nulls = "b is null and d is null";
  const std::string read = "read a source\n";
  const std::string join = "join on a\n  " + read;
  const std::string as_read = "keep, as they are read, rows where ";
  EXPECT_EQ(pushed(JoinKind::Inner, keeps_nulls),
            read + as_read + "b is null\n" + join + "  " + as_read + "d is null\n");
  EXPECT_EQ(pushed(JoinKind::Left, keeps_nulls),
            read + as_read + "b is null\nleft " + join + "keep rows where d is null\n");
  EXPECT_EQ(pushed(JoinKind::Right, keeps_nulls),
            read + "right " + join + "  " + as_read + "d is null\nkeep rows where b is null\n");
  EXPECT_EQ(pushed(JoinKind::Full, keeps_nulls),
            read + "full " + join + "keep rows where b is null and d is null\n");
  // These drop the rows that the join would fill with nulls.
  EXPECT_EQ(pushed(JoinKind::Full, "b > 0 and d + 1 is not null"),
            pushed(JoinKind::Inner, "b > 0 and d + 1 is not null"));
  EXPECT_EQ(pushed(JoinKind::Full, "b > 0"), pushed(JoinKind::Left, "b > 0"));
}

TEST_F(Optimizer, PushesAFilterOfKeysPastGroupsAndSeries) {
  const std::string early = "read a source\nkeep, as they are read, rows where a > 1\n";
  for (const Dataset& rows : {abc().group_by("a").aggregate("sum(b) as x"),
                              abc().over("a", "c").select("a, lag(b) as x")}) {
    const std::string steps = print_steps(push_filters(plan_of(rows.where("a > 1 and x > 1"))));
    EXPECT_TRUE(steps.starts_with(early) && steps.ends_with("keep rows where x > 1\n")) << steps;
  }
}

TEST_F(Optimizer, SharesAGroupingButNotAScan) {
  const auto keeps = [](const Dataset& rows) {
    const std::string steps = print_steps(share_subplans(plan_of(rows)));
    const std::regex line("hold these rows");
    return std::distance(std::sregex_iterator(steps.begin(), steps.end(), line), {});
  };
  const Dataset rows = abc();
  const auto sums = [](const Dataset& of, const char* sum) {
    return of.group_by("a").aggregate(sum);
  };
  EXPECT_EQ(keeps(rows.union_all(rows)), 0);
  EXPECT_EQ(keeps(sums(rows, "sum(b) as x").union_all(sums(rows, "sum(b) as x"))), 2);
  EXPECT_EQ(keeps(sums(rows, "sum(b) as x").union_all(sums(rows, "sum(c) as x"))), 0);
  EXPECT_EQ(keeps(sums(rows, "sum(b) as x").union_all(sums(abc(), "sum(b) as x"))), 0);
}

class JoinOrder : public Optimizer {
 protected:
  static Table table_of(const std::string& name, std::size_t rows) {
    return Table({{name, Column(Type::Int64, rows)}, {name + "2", Column(Type::Int64, rows)}});
  }

  std::string steps_of(const std::string& query) {
    const Tables tables = {
        {"big", big_.rows(context)}, {"mid", mid_.rows(context)}, {"small", small_.rows(context)}};
    return std::regex_replace(print_steps(plan_of(sql(context, query, tables))),
                              std::regex(", by broadcast.*|(compute|combine|shuffle).*\n"), "");
  }

 private:
  Table big_ = table_of("b", 100'000);
  Table mid_ = table_of("m", 10'000);
  Table small_ = table_of("s", 100);
};

TEST_F(JoinOrder, DoesNotDependOnHowTheTablesAreWritten) {
  std::array<std::string, 3> tables = {"big", "mid", "small"};
  do {
    EXPECT_EQ(
        steps_of(fmt::format("select b from {} where s = m2 and m = b2", fmt::join(tables, ", "))),
        "read a source\njoin on b2\n  read a source\n  join on m2\n    read a source\n");
  } while (std::ranges::next_permutation(tables).found);
}

TEST_F(JoinOrder, FindsAKeyInEverySideOfAnOr) {
  EXPECT_TRUE(steps_of("select b from small, big where (b = s and s2 = 1) or (b2 > 1 and b = s)")
                  .starts_with("read a source\njoin on b and "));
}

TEST_F(JoinOrder, TurnsSubqueriesIntoJoinsThatReadEachTableOnce) {
  EXPECT_EQ(
      steps_of("select b from big where not exists (select * from mid where m = b and m2 <> b2)"),
      "read a source\nanti join on b and m2 <> b2\n  read a source\n");
  const std::string scalar = steps_of("select (select avg(m2) from mid where m = b) from big");
  EXPECT_TRUE(scalar.starts_with("read a source\nleft join on b\n  read a source\n")) << scalar;
  EXPECT_EQ(scalar.find("join", scalar.find("join") + 1), std::string::npos) << scalar;
}

TEST_F(Optimizer, PushesAFilterIntoBothSidesOfAUnionButNotPastALimit) {
  EXPECT_EQ(print_steps(push_filters(plan_of(abc().union_all(abc().limit(1)).where("a > 1")))),
            "read a source\nkeep, as they are read, rows where a > 1\ngo on with the rows of\n"
            "  read a source\n  keep the first 1 rows\n  keep rows where a > 1\n");
}

TEST_F(Optimizer, FoldsConditionsThatHaveBecomeConstant) {
  const auto folded = [&](const char* condition) {
    return print_steps(
        fold_constants(push_filters(plan_of(abc().select("a, 2 as k").where(condition)))));
  };
  EXPECT_EQ(folded("k = 2"), "read a source\ncompute 2 as k\n");
  EXPECT_EQ(folded("k = 2 and a > 1"),
            "read a source\nkeep, as they are read, rows where a > 1\ncompute 2 as k\n");
  EXPECT_TRUE(folded("k = 3").ends_with("keep the first 0 rows\ncompute 2 as k\n"));
}

TEST_F(Optimizer, DropsASortThatNothingNeeds) {
  const auto has_sort = [](const Dataset& rows) {
    return print_steps(drop_sorts(plan_of(rows))).find("shuffle: sort by") != std::string::npos;
  };
  EXPECT_FALSE(has_sort(abc().order_by("b").aggregate("sum(c)")));
  EXPECT_TRUE(has_sort(abc().order_by("b").aggregate("first(c)")));
  EXPECT_TRUE(has_sort(abc().order_by("b").limit(1).aggregate("sum(c)")));
  const Dataset groups = abc().group_by("a, b").aggregate("sum(c)");
  EXPECT_FALSE(has_sort(groups.order_by("a")));
  EXPECT_TRUE(has_sort(groups.order_by("a desc")));
  EXPECT_TRUE(has_sort(groups.order_by("b")));
}

TEST_F(Optimizer, PushesALimitAsFarAsEachRowCounts) {
  EXPECT_EQ(print_with_needs(push_limits(plan_of(ad().select("d").limit(5).limit(3)))),
            "read a source\n-> a, d; 3 rows\n-> d; 3 rows\nkeep the first 5 rows\n-> d; 3 rows\n"
            "keep the first 3 rows\n-> d\n");
  EXPECT_EQ(print_with_needs(push_limits(plan_of(ad().where("a > 0").limit(3)))),
            "read a source\n-> a, d\nkeep rows where a > 0\n-> a, d; 3 rows\n"
            "keep the first 3 rows\n-> a, d\n");
}

TEST_F(Optimizer, LimitsTheRightSideOfACrossJoin) {
  const Plan plan = plan_of(abc().join(ad(), "", {JoinKind::Cross}).limit(3));
  EXPECT_TRUE(print_steps(push_limits(plan))
                  .ends_with("  read a source\n  keep the first 3 rows\nkeep the first 3 rows\n"));
}

TEST_F(Optimizer, MakesASortUnderALimitKeepFewRows) {
  EXPECT_EQ(
      print_steps(top_n(push_limits(plan_of(abc().order_by("b desc").limit(3))))),
      "read a source\nshuffle: sort by b desc, for the first 3 rows\nkeep the first 3 rows\n");
}

TEST_F(Optimizer, PrunesColumns) {
  EXPECT_EQ(print_with_needs(prune_columns(
                plan_of(abc().select("a, b + 1 as x, c * 2 as y").where("a > 0").select("x")))),
            "read a source\n-> a, b\ncompute b + 1 as x, c * 2 as y\n-> a, x\n"
            "keep rows where a > 0\n-> x\n-> x\n");
}

TEST_F(Optimizer, SharesWhatAStepComputesTwice) {
  const Plan plan = plan_of(abc().select("(a + b) * 2, ( A+B ) * 3, (a - b) * 4"));
  const auto shares = [](const Plan& step) {
    std::string flags;
    for (const detail::ExprPtr& value : step.as<detail::Project>()->values) {
      flags += value->arguments[0]->is_shared ? 'y' : 'n';
    }
    return flags;
  };
  EXPECT_EQ(shares(plan), "nnn");
  EXPECT_EQ(shares(share_subexpressions(plan)), "yyn");
}

TEST_F(Optimizer, ComputesASharedCallOnce) {
  std::size_t calls = 0;
  context.configure({.threads = 1});
  define_function(
      context, "counted",
      {.arguments = {Type::Int64}, .result = Type::Int64, .compute = [&calls](const Batch& in) {
         ++calls;
         return in[0];
       }});
  std::string nested = "counted(a)";
  for (int depth = 0; depth < 40; ++depth) {
    nested.insert(0, "nullif(").append(", 1)");
  }
  EXPECT_EQ(to_text(abc().select(nested + " as x, counted(a) + 1 as y")), "x,y\n,2\n2,3\n");
  EXPECT_EQ(calls, 1);
}

TEST_F(Optimizer, TellsPlansApartByWhatTheyCompute) {
  EXPECT_EQ(digest(abc().select("a+b as x")), digest(abc().select("( A + b ) as x")));
  const std::vector<Dataset> plans = {abc().select("a as x"),
                                      abc().select("b as x"),
                                      abc().select("a + 1 as x"),
                                      abc().select("a + 2 as x"),
                                      abc().select("a - 1 as x"),
                                      abc().select("round(a / 3, 1) as x"),
                                      abc().select("round(a / 3, 2) as x"),
                                      abc().select("a in (1, 2) as x"),
                                      abc().select("a in (1, 3) as x"),
                                      abc().aggregate("min(a) as x"),
                                      abc().aggregate("max(a) as x"),
                                      abc().aggregate("quantile(a, 0.1) as x"),
                                      abc().aggregate("quantile(a, 0.9) as x"),
                                      abc().over("", "b").select("lag(a, 1) as x"),
                                      abc().over("", "b").select("lag(a, 2) as x"),
                                      abc().over("", "b desc").select("lag(a, 2) as x"),
                                      abc().limit(1),
                                      abc().limit(2),
                                      abc().join(ad(), "a", {JoinKind::Semi}),
                                      abc().join(ad(), "a", {JoinKind::Anti})};
  for (std::size_t i = 0; i < plans.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      EXPECT_NE(digest(plans[i]), digest(plans[j])) << i << " and " << j;
    }
  }
}

}  // namespace
}  // namespace quern::test
