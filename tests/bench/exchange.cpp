// Shows that one exchange moves more than 2 GiB between two ranks, which is past what an MPI count
// can say. It needs 10 GiB of memory:
//   cmake --build build --target exchange_bench && mpirun -n 2 build/tests/exchange_bench

#include <fmt/format.h>

#include <chrono>

#include "exec/engine.h"

namespace {

using quern::detail::Bytes;

constexpr std::uint64_t words = (std::uint64_t{5} << 29) / sizeof(std::uint64_t) + 1;

std::uint64_t word_of(std::uint64_t sender, std::uint64_t index) { return 2 * index + sender; }

void exchange_and_check(quern::Context& context) {
  if (context.ranks() != 2) {
    throw quern::Error::usage("this needs 2 ranks");
  }
  const std::size_t other = 1 - context.rank();
  std::vector<Bytes> outgoing(2);
  outgoing[other].reserve(words * sizeof(std::uint64_t));
  for (std::uint64_t i = 0; i < words; ++i) {
    quern::detail::put(outgoing[other], word_of(context.rank(), i));
  }
  quern::detail::Cluster& cluster = context.engine().cluster();
  cluster.barrier();
  const auto start = std::chrono::steady_clock::now();
  const Bytes incoming = std::move(cluster.exchange(std::move(outgoing))[other]);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  quern::detail::WireReader in(incoming);
  for (std::uint64_t i = 0; i < words; ++i) {
    if (in.get<std::uint64_t>() != word_of(other, i)) {
      throw quern::Error(fmt::format("word {} arrived changed", i));
    }
  }
  fmt::print("rank {} got {} bytes intact in {:.2f} s\n", context.rank(), incoming.size(),
             time.count());
}

}  // namespace

int main() { return quern::run(exchange_and_check); }
