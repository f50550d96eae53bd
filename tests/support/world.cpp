#include "support/world.h"

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <thread>

namespace quern::test {
namespace {

enum State : std::uint8_t { InTest = 1, Passed = 2, Failed = 4 };

// The states of all ranks, as bits. A blocking call would spin, on cores that working ranks need.
int states_of_all(State own) {
  int states = own;
  if (is_launched()) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &states, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
      std::this_thread::sleep_for(std::chrono::microseconds(300));
    }
  }
  return states;
}

}  // namespace

bool is_launched() { return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr; }

std::size_t world_rank() {
  int rank = 0;
  if (is_launched()) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  return static_cast<std::size_t>(rank);
}

std::size_t world_size() {
  int size = 1;
  if (is_launched()) {
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  return static_cast<std::size_t>(size);
}

void meet() {
  if (states_of_all(InTest) != InTest) {
    throw std::runtime_error("another rank has left this test");
  }
}

bool leave_test(bool has_failed) {
  int states = InTest;
  while ((states & InTest) != 0) {
    states = states_of_all(has_failed ? Failed : Passed);
  }
  return (states & Failed) != 0;
}

std::string from_rank_0(std::string text) {
  meet();
  if (is_launched()) {
    int size = static_cast<int>(text.size());
    MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
    text.resize(static_cast<std::size_t>(size));
    MPI_Bcast(text.data(), size, MPI_CHAR, 0, MPI_COMM_WORLD);
  }
  return text;
}

MPI_Comm first_ranks(std::size_t ranks) {
  static std::map<std::size_t, MPI_Comm> made;
  if (!made.contains(ranks)) {
    meet();
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() < ranks ? 0 : MPI_UNDEFINED, 0, &made[ranks]);
  }
  return made[ranks];
}

}  // namespace quern::test
