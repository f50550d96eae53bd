// What a Cluster needs of MPI. A build has either mpi_link.cpp or no_mpi.cpp.
#pragma once

#include <span>

#include "cluster/cluster.h"

namespace quern::detail {

/// Moves bytes between ranks. All ranks must make the same call, which the Cluster sees to.
class Cluster::Link {
 public:
  virtual ~Link() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;

  /// Replaces each value with the least of all ranks.
  virtual void min(std::span<std::uint64_t> values) = 0;
  virtual std::uint64_t sum(std::uint64_t value) = 0;
  virtual Bytes broadcast(std::size_t root, Bytes bytes) = 0;
  virtual std::vector<Bytes> all_gather(const Bytes& bytes) = 0;
  virtual std::vector<Bytes> all_gather_on_node(const Bytes& bytes) = 0;

  /// Sends `values[r]` to rank r, and puts what that rank sent in its place.
  virtual void all_to_all(std::span<std::uint64_t> values) = 0;

  /// Fills `incoming`, whose sizes are those that the ranks send, by at most `round_bytes` from a
  /// rank at a time. Returns how many messages it sent.
  virtual std::uint64_t exchange(const std::vector<Bytes>& outgoing, std::vector<Bytes>& incoming,
                                 std::size_t round_bytes) = 0;
};

/// All ranks of the launcher. It starts MPI if nobody has, and then ends it when it goes.
std::unique_ptr<Cluster::Link> link_to_world();

/// Throws a usage error if quern was built without MPI.
void expect_mpi();

/// Whether the variables of PMI, which MPICH and its relatives speak, mean that ranks were started.
bool heeds_pmi();

}  // namespace quern::detail
