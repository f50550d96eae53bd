// Unions and joins against loops, and random plans with and without each rule of the optimizer.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "exec/engine.h"
#include "optimizer/rules.h"
#include "support/layouts.h"
#include "support/random.h"
#include "support/table.h"
#include "support/text_sink.h"

namespace quern::test {
namespace {

using Keys = std::vector<std::optional<std::int64_t>>;

Keys random_keys(Random& random, std::size_t rows, std::int64_t most) {
  Keys keys(rows);
  for (auto& key : keys) {
    key = random.one_in(9) ? std::nullopt : std::optional(random.between(0, most));
  }
  return keys;
}

Column places(std::size_t rows) {
  Keys numbers(rows);
  std::ranges::generate(numbers, [next = std::int64_t{0}]() mutable { return next++; });
  return ints(numbers);
}

TEST(SemiAndAntiJoins, PartTheLeftRows) {
  Random random(14);
  const Keys ours = random_keys(random, 1500, 3000);
  const Keys theirs = random_keys(random, 4000, 2500);
  const Table left({{"k", ints(ours)}, {"n", places(ours.size())}});
  const Table right({{"k", ints(theirs)}});
  for (const JoinKind kind : {JoinKind::Semi, JoinKind::Anti}) {
    std::string expected = "k,n\n";
    for (std::size_t row = 0; row < ours.size(); ++row) {
      if ((ours[row] && std::ranges::count(theirs, ours[row]) != 0) == (kind == JoinKind::Semi)) {
        expected += fmt::format("{},{}\n", ours[row] ? std::to_string(*ours[row]) : "", row);
      }
    }
    const Job job = [&](Context& context) {
      return left.rows(context).join(right.rows(context).select("k * 1.0 as k"), "k", {kind});
    };
    EXPECT_EQ(run(job, every_layout(ours.size())), expected);
  }
}

TEST(CrossJoin, GivesEveryPairInOrder) {
  for (const auto& [ours, theirs] :
       {std::pair<std::size_t, std::size_t>(70, 30), {3, 900}, {5, 0}}) {
    const Table left({{"n", places(ours)}});
    const Table right({{"n", places(theirs)}});
    std::string expected = "n,right_n\n";
    for (std::size_t pair = 0; pair < ours * theirs; ++pair) {
      expected += fmt::format("{},{}\n", pair / theirs, pair % theirs);
    }
    const Job job = [&](Context& context) {
      return left.rows(context).join(right.rows(context), "", {JoinKind::Cross});
    };
    EXPECT_EQ(run(job, every_layout(100)), expected);
  }
}

TEST(Joins, FollowEachOtherInAnyNumber) {
  const Table steps({{"n", places(60)}});
  const Job job = [&](Context& context) {
    const Dataset next = steps.rows(context).select("n, n + 1 as next");
    Dataset rows = steps.rows(context).select("n as start, n");
    for (int join = 0; join < 58; ++join) {
      rows = rows.join(next, "n").select("start, next as n");
    }
    return rows;
  };
  EXPECT_EQ(run(job, Layouts{{1, 2}, {3, 1, 7}}), "start,n\n0,58\n1,59\n2,60\n");
}

TEST(Unions, MatchColumnsByNameAndKeepTheOrder) {
  const Table first({{"a", ints({1, null})}, {"b", texts({"x", "y"})}});
  const Table second({{"B", texts({"z"})}, {"a", floats({2.5})}});
  const auto both = [&](Context& context) {
    return first.rows(context).union_all(second.rows(context));
  };
  EXPECT_EQ(run(Job(both), every_layout(2)), "a,b\n1,x\n,y\n2.5,z\n");
  EXPECT_EQ(run(
                [&](Context& context) {
                  return both(context)
                      .union_all(both(context))
                      .limit(4)
                      .aggregate("count(*) as n, last(b) as b");
                },
                every_layout(2)),
            "n,b\n4,x\n");
  EXPECT_NE(run([&](Context& context) {
              return both(context).union_all(first.rows(context).select("a"));
            }).find("different columns"),
            std::string::npos);
  EXPECT_NE(run([&](Context& context) {
              return both(context).union_all(first.rows(context).select("b as a, b"));
            }).find("float64 on one side"),
            std::string::npos);
}

/// Plans whose steps all give the columns k, x and y, so that any can follow any other.
class PlanMaker {
 public:
  PlanMaker(Dataset start, std::uint64_t seed) : start_(std::move(start)), random_(seed) {}

  Dataset make(std::size_t steps) {
    Dataset rows = start_;
    for (; steps != 0; --steps) {
      rows = add_step(rows, steps / 2);
    }
    return rows;
  }

 private:
  std::string column() { return random_.pick(std::array{"k", "x", "y"}); }

  std::string value() {
    const std::string part = column();
    return fmt::format(fmt::runtime(random_.pick(std::array{
                           "{0}", "{0}", "3", "({0} + {1}) % 7", "({0} + {1}) * ({0} + {1}) % 11",
                           "nullif({0}, 2)", "coalesce({0}, {1})"})),
                       part, column());
  }

  std::string condition() {
    const std::string part = value();
    const std::string one =
        part + random_.pick(std::array{" > 2", " <> 3", " is not null", " < 9"});
    return random_.one_in(3) ? one + random_.pick(std::array{" and ", " or "}) + condition() : one;
  }

  std::string order() {
    const std::string first = column();
    return first + random_.pick(std::array{"", " desc", ", y"});
  }

  Dataset add_join(const Dataset& rows, const Dataset& other) {
    const JoinKind kind =
        random_.pick(std::array{JoinKind::Inner, JoinKind::Left, JoinKind::Right, JoinKind::Full,
                                JoinKind::Semi, JoinKind::Anti, JoinKind::Cross});
    const Dataset joined = rows.join(other.limit(kind == JoinKind::Cross ? 2 : 12),
                                     kind == JoinKind::Cross ? "" : "k", {kind});
    return kind == JoinKind::Semi || kind == JoinKind::Anti ? joined
                                                            : joined.select("k, x, right_y as y");
  }

  Dataset add_step(const Dataset& rows, std::size_t other_steps) {
    const std::array values = {value(), value(), value()};
    switch (random_.below(11)) {
      case 0:
      case 1: return rows.where(condition());
      case 2:
        return rows.select(
            fmt::format("{} as k, {} as x, {} as y", values[0], values[1], values[2]));
      case 3: return rows.order_by(order());
      case 4: return rows.limit(random_.below(200));
      case 5:
        return rows.group_by(values[0] + " as k")
            .aggregate(random_.one_in(2) ? "sum(x) % 13 as x, count(y) as y"
                                         : "first(x) as x, max(y) as y");
      case 6:
        return rows.over("k", order())
            .select(random_.one_in(2) ? "k, lag(x) as x, y" : "k, lead(x) as x, max(y) as y");
      case 7: return rows.union_all(make(other_steps));
      case 8: return rows.require(condition(), "unwanted");
      case 9: return rows.asof_join(make(other_steps), "k", "x").select("k, x, right_y as y");
      default: return add_join(rows, make(other_steps));
    }
  }

  Dataset start_;
  Random random_;
};

TEST(Rules, ChangeNoByteOfARandomPlan) {
  Random random(1);
  const Column keys = ints(random_keys(random, 300, 9));
  const Column xs = ints(random_keys(random, 300, 12));
  const Table table({{"k", keys}, {"x", xs}, {"y", places(300)}});
  std::size_t with_rows = 0;
  constexpr std::uint64_t plans = 120;
  for (std::uint64_t seed = 0; seed < plans; ++seed) {
    const TextJob job = [&](Context& context) {
      const Dataset rows = PlanMaker(table.rows(context), seed).make(2 + seed % 6);
      std::string optimized = to_text(rows);
      auto& skipped = context.engine().skipped_rules;
      for (const detail::Rule& rule : detail::optimizer_rules) {
        skipped = {std::string(rule.name)};
        EXPECT_EQ(to_text(rows), optimized) << "seed " << seed << ", without " << rule.name;
      }
      for (const detail::Rule& rule : detail::optimizer_rules) {
        skipped.emplace(rule.name);
      }
      EXPECT_EQ(to_text(rows), optimized) << "seed " << seed << ", with no rule";
      return optimized;
    };
    const std::string text =
        run(job, seed % 12 == 0 ? Layouts{{1, 1}, {2, 1, 41, 64 << 10}} : Layouts{{1, 1, 41}});
    EXPECT_TRUE(text.starts_with("k,x,y\n")) << text;
    with_rows += text.size() > 12 ? 1U : 0U;
  }
  EXPECT_GT(with_rows, plans * 2 / 3);
}

}  // namespace
}  // namespace quern::test
