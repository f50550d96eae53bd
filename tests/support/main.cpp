#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/files.h"
#include "support/world.h"

namespace quern::test {
namespace {

/// Keeps the ranks in step from test to test. Rank 0 prints as usual, the others only failures.
class InStep final : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (part.failed() && world_rank() != 0 && !has_printed_) {
      fmt::print(stderr, "rank {}: {}:{}: {:.2000}\n", world_rank(),
                 part.file_name() != nullptr ? part.file_name() : "", part.line_number(),
                 part.message());
      has_printed_ = true;
    }
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    const bool has_failed = test.result()->Failed();
    if (leave_test(has_failed) && !has_failed && world_rank() == 0) {
      ADD_FAILURE() << "the test failed on another rank";
    }
    remove_temp_files();
    has_printed_ = false;
  }

  bool has_printed_ = false;
};

int run_tests() {
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (world_rank() != 0) {
    delete listeners.Release(listeners.default_result_printer());
  }
  listeners.Append(new InStep);  // GoogleTest owns it.
  return RUN_ALL_TESTS();
}

}  // namespace
}  // namespace quern::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (!quern::test::is_launched()) {
    return quern::test::run_tests();
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = quern::test::run_tests();
  MPI_Finalize();
  return status;
}
