// `run` itself checks that every rank throws the same error.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <stdexcept>

#include "exec/engine.h"
#include "quern/error.h"
#include "support/files.h"
#include "support/layouts.h"
#include "support/table.h"
#include "support/text_sink.h"

namespace quern::test {
namespace {

constexpr std::int64_t row_count = 5000;

Table counting_table() {
  Column numbers(Type::Int64);
  for (std::int64_t row = 0; row < row_count; ++row) {
    numbers.append_int(row);
  }
  return Table({{"n", numbers}});
}

/// Throws at the first of its bad rows that a split holds.
class BrokenSource final : public Table {
 public:
  explicit BrokenSource(std::vector<std::uint64_t> bad_rows)
      : Table(counting_table()), bad_rows_(std::move(bad_rows)) {}

  void read(Split split, Scan& scan) const override {
    for (const std::uint64_t row : bad_rows_) {
      if (row >= split.begin && row < split.end) {
        throw std::runtime_error(fmt::format("row {} is bad", row));
      }
    }
    Table::read(split, scan);
  }

 private:
  std::vector<std::uint64_t> bad_rows_;
};

/// Throws in one of its methods, if `is_broken`.
class BrokenSink final : public TextSink {
 public:
  BrokenSink(std::string method, bool is_broken) : method_(is_broken ? std::move(method) : "") {}

  std::string prepare(const Schema& schema) override {
    enter("prepare");
    return TextSink::prepare(schema);
  }
  void seal(std::string& /*chunk*/) const override { enter("seal"); }
  void write(std::uint64_t /*offset*/, std::string_view /*bytes*/) override { enter("write"); }
  void flush() override { enter("flush"); }
  void commit() override {
    enter("commit");
    ending_ += "committed";
  }
  void abort() noexcept override { ending_ += "aborted"; }

  const std::string& ending() const { return ending_; }

 private:
  void enter(std::string_view method) const {
    if (method == method_) {
      throw Error(method_ + " broke");
    }
  }

  std::string method_;
  std::string ending_;
};

TEST(Failure, InASourceIsThatOfTheFirstBadRow) {
  for (const std::vector<std::uint64_t>& bad_rows :
       {std::vector<std::uint64_t>{0}, {row_count - 1}, {2499, 2503, 2510, 4000}}) {
    const Job job = [&](Context& context) {
      return read(context, std::make_shared<BrokenSource>(bad_rows));
    };
    const Job grouped = [&](Context& context) {
      return job(context).group_by("n").aggregate("count(*)");
    };
    const std::string expected = fmt::format("error: row {} is bad", bad_rows[0]);
    EXPECT_EQ(run(job, every_layout(row_count)), expected);
    EXPECT_EQ(run(grouped, every_layout(row_count)), expected);
  }
}

// The first step fails from row 3000 on, and the second on row 2999.
TEST(Failure, InAnExpressionIsThatOfTheFirstBadRow) {
  const Table table = counting_table();
  const auto steps = [](const Dataset& rows) {
    return rows.select("n, n + 9223372036854772808 as a")
        .select("a, cast(case when n = 2999 then 'x' end as int64) as b");
  };
  const Job plain = [&](Context& context) { return steps(table.rows(context)); };
  const Job merged = [&](Context& context) {
    return steps(table.rows(context).group_by("n").aggregate("count(*)"));
  };
  EXPECT_EQ(run(plain, every_layout(row_count)), "error: \"x\" is not a number");
  EXPECT_EQ(run(merged, every_layout(row_count)), "error: \"x\" is not a number");
}

TEST(Failure, InARowThatIsFilteredOutIsNone) {
  const Table table({{"x", texts({"1", "two", "3"})}});
  const std::vector<std::function<Dataset(const Dataset&)>> plans{
      [](const Dataset& rows) { return rows.where("x != 'two'").where("x > 2"); },
      [](const Dataset& rows) { return rows.where("x > 2 and x != 'two'"); },
      [](const Dataset& rows) { return rows.require("x > 2", "small").where("x != 'two'"); }};
  for (const auto& plan : plans) {
    const Job job = [&](Context& context) { return plan(table.rows(context)); };
    EXPECT_EQ(run(job, every_layout(table.size())), "x\n3\n");
  }
}

TEST(Failure, InASinkOnOneRankAbortsItOnAll) {
  const Table table = counting_table();
  for (const std::string method : {"prepare", "seal", "write", "flush", "commit"}) {
    const TextJob job = [&](Context& context) {
      const bool needs_rank_0 = method == "write" || method == "commit";
      BrokenSink sink(method, context.rank() == (needs_rank_0 ? 0 : context.ranks() - 1));
      try {
        write(table.rows(context), sink);
      } catch (const Error&) {
        EXPECT_EQ(sink.ending(), "aborted");
        throw;
      }
      return sink.ending();
    };
    EXPECT_EQ(run(job, {{1, 2, 50}, {2, 1, 50}, {5, 2, 50}}), "error: " + method + " broke");
  }
}

TEST(Failure, OfOneRankBeforeTheJobReachesThoseInIt) {
  const Table table = counting_table();
  const Job job = [&](Context& context) {
    if (context.rank() == context.ranks() - 1) {
      throw Error::usage("not here");
    }
    return table.rows(context);
  };
  EXPECT_EQ(run(job, every_layout(row_count)), "usage error: not here");
}

TEST(Failure, LeavesTheContextFitForAnotherJob) {
  const Table table = counting_table();
  const TextJob job = [&](Context& context) {
    const auto broken = std::make_shared<BrokenSource>(std::vector<std::uint64_t>{4000});
    EXPECT_THROW(to_text(read(context, broken).group_by("n").aggregate("count(*)")), Error);
    return to_text(table.rows(context).aggregate("sum(n) as sum"));
  };
  EXPECT_EQ(run(job, every_layout(row_count)),
            fmt::format("sum\n{}\n", row_count * (row_count - 1) / 2));
}

TEST(Failure, ToSpillNamesTheFolder) {
  const Table table = counting_table();
  const std::string missing = temp_folder() + "/missing";
  const Job job = [&](Context& context) {
    context.configure({.memory = 4096, .scratch = missing});
    return table.rows(context).group_by("n").aggregate("count(*)");
  };
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "error: cannot create a scratch file in " + missing,
                      run(job, Layouts{{1}, {3}}));
}

TEST(Failure, SettingReachesEveryRankAsData) {
  const Setting remedy{"null", "n/a\n", Setting::Form::Data, "right"};
  const TextJob job = [&](Context& context) -> std::string {
    try {
      context.engine().together([&] {
        if (context.rank() + 1 == context.ranks()) {
          throw Error("no number", "add " + mark(remedy));
        }
      });
    } catch (const Error& error) {
      EXPECT_EQ(error.settings(), std::vector{remedy});
      return error.what();
    }
    return "no error";
  };
  EXPECT_EQ(run(job, every_layout(1)), "no number\n  add right.null = \"n/a\\n\"");
}

}  // namespace
}  // namespace quern::test
