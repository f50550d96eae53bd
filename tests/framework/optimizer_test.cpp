// Each rule by itself: a plan in, a plan out.

#include <gtest/gtest.h>

#include "api/recipe.h"
#include "optimizer/rules.h"
#include "plan/build.h"
#include "plan/identity.h"
#include "plan/print.h"
#include "quern/functions.h"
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
  const auto pushed = [&](JoinKind kind) {
    return print_steps(
        push_filters(plan_of(abc().join(ad(), "a", {kind}).where("b > 0 and d > 0"))));
  };
  const std::string join =
      "join on a, by broadcast if the right side is small and else by shuffle, with\n  read a "
      "source\n";
  const std::string read = "read a source\n";
  const std::string as_read = "keep, as they are read, rows where ";
  EXPECT_EQ(pushed(JoinKind::Inner),
            read + as_read + "b > 0\n" + join + "  " + as_read + "d > 0\n");
  EXPECT_EQ(pushed(JoinKind::Left), read + as_read + "b > 0\n" + join + "keep rows where d > 0\n");
  EXPECT_EQ(pushed(JoinKind::Right),
            read + join + "  " + as_read + "d > 0\nkeep rows where b > 0\n");
  EXPECT_EQ(pushed(JoinKind::Full), read + join + "keep rows where b > 0 and d > 0\n");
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
