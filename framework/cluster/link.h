// What a Cluster needs of MPI. A build has either mpi_link.cpp or no_mpi.cpp.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "columns/wire.h"

namespace quern::detail {

struct Message {
  std::size_t from;
  std::uint64_t topic;
  Bytes bytes;
};

/// Moves messages of any size between ranks. For one thread at a time.
class Link {
 public:
  virtual ~Link() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;
  virtual std::string node() const = 0;
  /// Whether a thread of quern's own may use it, whatever the program's other threads do with MPI.
  virtual bool allows_threads() const = 0;
  /// The clock of MPI, which a simulator sets. For the main thread.
  virtual double seconds() const = 0;

  /// Returns at once, and holds the bytes until they have gone.
  virtual void send(std::size_t peer, std::uint64_t topic, std::shared_ptr<const Bytes> bytes) = 0;
  /// Returns the messages that have become whole. If it `waits`, some transfer has moved on.
  virtual std::vector<Message> advance(bool waits) = 0;
  /// Whether a message is partly sent or received.
  virtual bool is_busy() const = 0;

  /// Ends the processes of all ranks.
  [[noreturn]] virtual void abort(int status) = 0;
};

/// All ranks of the launcher. It starts MPI if nobody has, and then ends it when it goes.
std::unique_ptr<Link> link_to_world(bool wants_threads);

/// Throws a usage error if quern was built without MPI.
void expect_mpi();

/// Whether the variables of PMI, which MPICH and its relatives speak, mean that ranks were started.
bool heeds_pmi();

}  // namespace quern::detail
