#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <barrier>
#include <csignal>
#include <future>
#include <optional>

#include "cluster/stop_signals.h"
#include "quern/quern.h"
#include "support/files.h"

namespace quern::test {
namespace {

// Each job spills a sort into a file, imports that, and sums the table. They meet at each step.
TEST(ConcurrentJobs, TwoContextsOnTwoThreadsKeepTheirRowsApart) {
  constexpr std::int64_t rows = 20'000;
  std::string text = "n\n";
  for (std::int64_t n = 1; n <= rows; ++n) {
    text += fmt::format("{}\n", n);
  }
  const std::string input = temp_file(text);
  std::barrier step(2);
  const auto job = [&](std::int64_t factor) {
    const auto leave = [](auto* barrier) { barrier->arrive_and_drop(); };
    const std::unique_ptr<decltype(step), decltype(leave)> member(&step, leave);
    const std::string name = fmt::format("{}.{}", input, factor);
    Context context({.threads = 2, .memory = 256 << 10, .split_size = 4 << 10});
    step.arrive_and_wait();
    write(read(context, {input}).select(fmt::format("n * {} as x", factor)).order_by("x desc"),
          name + ".csv.gz");
    step.arrive_and_wait();
    import_into(read(context, {name + ".csv.gz"}), name + ".table");
    step.arrive_and_wait();
    const Batch result = collect(read(context, {name + ".table"}).select("first(x), sum(x)"));
    return std::array{result[0].ints()[0], result[1].ints()[0]};
  };
  auto threefold = std::async(std::launch::async, job, 3);
  auto sevenfold = std::async(std::launch::async, job, 7);
  constexpr std::int64_t sum = rows * (rows + 1) / 2;
  EXPECT_EQ(threefold.get(), (std::array{3 * rows, 3 * sum}));
  EXPECT_EQ(sevenfold.get(), (std::array{7 * rows, 7 * sum}));
}

TEST(ConcurrentJobs, StopSignalsAreHeardUntilTheLastJobEnds) {
  const auto earlier = std::signal(SIGUSR1, SIG_IGN);
  std::optional<detail::StopSignals> first(std::in_place);
  std::optional<detail::StopSignals> second(std::in_place);
  first.reset();
  std::raise(SIGUSR1);
  EXPECT_EQ(detail::StopSignals::received(), SIGUSR1);
  second.reset();
  EXPECT_EQ(std::signal(SIGUSR1, earlier), SIG_IGN);
}

}  // namespace
}  // namespace quern::test
