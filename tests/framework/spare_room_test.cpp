#include "columns/spare_room.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "quern/detail/storage.h"

namespace quern::detail {
namespace {

TEST(SpareRoom, IsAtMostAQuarterMoreThanAsked) {
  for (std::size_t bytes = 0; bytes < 200'000; ++bytes) {
    ASSERT_GE(room_for(bytes), bytes);
    ASSERT_LE(room_for(bytes), bytes + bytes / 4);
    ASSERT_EQ(room_for(room_for(bytes)), room_for(bytes));
  }
}

TEST(SpareRoom, NeverServesTwoBuffersAtOnce) {
  limit_spare_room(300'000);
  std::vector<Buffer> buffers(40);
  std::vector<std::string> expected(buffers.size());
  std::mt19937 random(1);
  const auto churn = [&] {
    for (int turn = 0; turn < 2000; ++turn) {
      const std::size_t i = random() % buffers.size();
      if (random() % 3 != 0) {
        buffers[i] = {};
        expected[i].clear();
      }
      const std::string more(random() % (std::size_t{1} << random() % 18), static_cast<char>(turn));
      buffers[i].append(more.data(), more.size());
      expected[i] += more;
      const std::size_t other = random() % buffers.size();
      ASSERT_TRUE(std::string_view(buffers[other].data(), buffers[other].size()) ==
                  expected[other]);
    }
  };
  std::thread(churn).join();  // Its buffers outlive it.
  churn();
}

}  // namespace
}  // namespace quern::detail
