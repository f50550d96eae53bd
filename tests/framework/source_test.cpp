// What a Source of the user's hears, and what a checkpoint of its job depends on.

#include <gtest/gtest.h>
#include <zstd.h>

#include <atomic>

#include "api/program.h"
#include "checkpoint/folder.h"
#include "quern/checkpoint.h"
#include "quern/functions.h"
#include "quern/read.h"
#include "support/files.h"
#include "support/table.h"
#include "support/text_sink.h"

namespace quern::test {
namespace {

/// Row n has open = n and high = 2n.
class Counter final : public Source {
 public:
  Schema schema() const override { return {{"open", Type::Int64}, {"high", Type::Int64}}; }
  std::uint64_t size() const override { return 1000; }
  std::string fingerprint() const override { return "1000 rows\n"; }

  void read(Split split, Scan& scan) const override {
    if (split.end > fails_at) {
      throw Error("stopped");
    }
    const auto bound = [](std::uint64_t row) {
      return Batch(
          1, {std::make_shared<const Column>(ints({static_cast<std::int64_t>(row)})), nullptr});
    };
    if (!scan.may_pass(bound(split.begin), bound(split.end - 1))) {
      return;
    }
    const std::uint64_t end = split.begin + std::min(split.end - split.begin, scan.wanted_rows());
    emitted += end - split.begin;
    emit_rows(schema(), scan, [&](BatchBuilder& out) {
      for (std::uint64_t row = split.begin; row < end; ++row) {
        out.add({row, 2 * row});
      }
    });
  }

  std::uint64_t fails_at = 1000;
  mutable std::atomic<std::uint64_t> emitted = 0;
};

TEST(UsersSource, HearsFiltersAndLimits) {
  Context context({.threads = 1, .split_size = 100});
  const auto counter = std::make_shared<Counter>();
  const Dataset rows = read(context, counter);
  EXPECT_EQ(to_text(rows.where("open >= 250 and open < 252")), "open,high\n250,500\n251,502\n");
  EXPECT_EQ(counter->emitted.exchange(0), 100);
  context.configure({.threads = 1, .split_size = 1000});
  EXPECT_EQ(to_text(rows.select("high").limit(2)), "high\n0\n2\n");
  EXPECT_EQ(counter->emitted, 2);
}

class Resumed : public testing::Test {
 protected:
  std::string attempt(const Dataset& rows) {
    std::string text;
    try {
      with_checkpoint(context, {.folder = folder, .every = std::chrono::seconds(0)},
                      [&] { text = to_text(rows); });
    } catch (const Error& error) {
      text = error.what();
    }
    return text;
  }

  std::string saved_identity() const {
    return detail::SavedState::of(detail::CheckpointFolder(folder).read_state()).identity;
  }

  Context context{{.threads = 1, .split_size = 10}};
  std::string folder = temp_folder() + "/saved";
};

TEST_F(Resumed, IsRefusedIfAColumnOfOneNameComesFromElsewhere) {
  const auto counter = std::make_shared<Counter>();
  const auto sum_of = [&](const std::string& column) {
    return read(context, counter).select(column + " as x").aggregate("sum(x) as x");
  };
  counter->fails_at = 700;
  EXPECT_EQ(attempt(sum_of("open")), "stopped");
  EXPECT_NE(
      saved_identity().find("the program has the hash " + detail::digest_of_program({}).text()),
      std::string::npos);
  counter->fails_at = 1000;
  counter->emitted = 0;
  EXPECT_NE(attempt(sum_of("high")).find("have changed since the checkpoint"), std::string::npos);
  EXPECT_EQ(attempt(sum_of("open")), "x\n499500\n");
  EXPECT_LT(counter->emitted, 500);
}

TEST_F(Resumed, TakesAConditionThatIsNeverTrue) {
  EXPECT_EQ(
      attempt(read(context, std::make_shared<Counter>()).where("1 = 0").aggregate("count(*) as n")),
      "n\n0\n");
}

TEST_F(Resumed, IsRefusedIfAFileIsReadInAnotherWay) {
  std::string text = "n\n";
  for (int row = 0; row < 900; ++row) {
    text += row == 800 ? "7\n" : "1\n";
  }
  const std::string path = temp_file(text);
  const auto total = [&](const ReadOptions& options) {
    return read(context, {path}, options).where("assert(n <> 7, 'stopped')").aggregate("sum(n)");
  };
  EXPECT_NE(attempt(total({})).find("stopped"), std::string::npos);
  EXPECT_EQ(saved_identity().find("the program"), std::string::npos);
  EXPECT_NE(attempt(total({.nulls = {"7"}})).find("have changed since"), std::string::npos);
}

TEST_F(Resumed, CoversTheProgramWhereAFunctionIsTheUsers) {
  define_function(
      context, "once",
      {.arguments = {Type::Int64}, .result = Type::Int64, .compute = [](const Batch& in) {
         return in[0].ints().back() == 7 ? throw Error("stopped") : in[0];
       }});
  std::string text = "n\n";
  for (int row = 0; row < 900; ++row) {
    text += "1\n";
  }
  EXPECT_EQ(attempt(read(context, {temp_file(text + "7\n")}).aggregate("sum(once(n))")), "stopped");
  EXPECT_NE(saved_identity().find("the program has the hash"), std::string::npos);
}

TEST(Program, IncludesTheLibrariesThatHoldTheUsersCode) {
  EXPECT_EQ(detail::digest_of_program({&typeid(Counter)}), detail::digest_of_program({}));
  EXPECT_NE(detail::digest_of_program({ZSTD_versionString()}), detail::digest_of_program({}));
}

}  // namespace
}  // namespace quern::test
