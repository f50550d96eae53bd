// Part of the build that simulate.sh runs.

#include <fcntl.h>
#include <mpi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

// The first use of a page costs a virtual machine anything up to milliseconds, which would count
// against whichever rank met it. So the heap is used once before.
[[gnu::constructor(101)]] void warm_heap() {
  const char* given = std::getenv("QUERN_SIMULATED_HEAP_MB");
  const std::size_t bytes = given != nullptr ? std::strtoull(given, nullptr, 10) << 20 : 0;
  void* heap = std::malloc(bytes + 1);
  if (heap != nullptr) {
    explicit_bzero(heap, bytes);
  }
  std::free(heap);
}

/// From when the last rank has its communicator until the last gives it back. That leaves out the
/// start and end of MPI, in which the simulator has one rank talk to all others in turn.
struct Stopwatch {
  double start = 0;
  double end = 0;

  Stopwatch() noexcept { std::fputs("The heap is warm\n", stderr); }
  ~Stopwatch() { std::fprintf(stderr, "The ranks took %.6f seconds\n", end - start); }
} stopwatch;

}  // namespace

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  const int result = PMPI_Comm_dup(comm, newcomm);
  stopwatch.start = std::max(stopwatch.start, PMPI_Wtime());
  return result;
}

int MPI_Comm_free(MPI_Comm* comm) {
  stopwatch.end = std::max(stopwatch.end, PMPI_Wtime());
  return PMPI_Comm_free(comm);
}

// Each node has a page cache of its own. This machine's would slow down as all of them fill it.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
ssize_t pwrite(int file, const void* bytes, std::size_t count, off_t offset) {
  constexpr double bytes_per_second = 2e9;
  smpi_bench_end();
  smpi_execute(static_cast<double>(count) / bytes_per_second);
  const ssize_t written = syscall(SYS_pwrite64, file, bytes, count, offset);
  const int cause = errno;
  smpi_bench_begin();
  errno = cause;
  return written;
}

// Nor does one node write out the pages of the others.
int sync_file_range(int /*file*/, off_t /*offset*/, off_t /*count*/, unsigned int /*flags*/) {
  return 0;
}
int fsync(int /*file*/) { return 0; }
