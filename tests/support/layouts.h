#pragma once

// Runs a job on many layouts of ranks, threads, splits and memory, which must not change its bytes:
//
//   EXPECT_EQ(run(job, every_layout(input.size())), "rows\n1\n");
//
// In a *_layout_test.cpp the ranks are those of an mpirun. A plain process has one.

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "quern/context.h"
#include "quern/dataset.h"

namespace quern::test {

/// As in Settings, zero means the default.
struct Layout {
  std::size_t ranks = 1;
  std::size_t threads = 1;
  std::uint64_t split_size = 0;
  std::uint64_t memory = 0;
};

std::ostream& operator<<(std::ostream& out, const Layout& layout);

using Layouts = std::vector<Layout>;

/// For an input of about `size` bytes: 1, 2, 3 and 5 ranks of 1 to 3 threads, memory from 64 KiB
/// up, and splits from the whole input down to a thousandth of it, or to 1 byte.
Layouts every_layout(std::uint64_t size);

/// Its rows are written as `to_text` writes them.
using Job = std::function<Dataset(Context&)>;

/// For a job that writes by itself. What counts is the text that rank 0 returns.
using TextJob = std::function<std::string(Context&)>;

/// The job's text; or, if it throws, "error: " or "usage error: " and the message.
/// Collective: all ranks get the same, also those that the layout leaves idle.
std::string run(const Job& job, const Layout& layout = {});
std::string run(const TextJob& job, const Layout& layout = {});

/// The same for the first layout. Fails the test if another gives anything else.
std::string run(const Job& job, const Layouts& layouts);
std::string run(const TextJob& job, const Layouts& layouts);

}  // namespace quern::test
