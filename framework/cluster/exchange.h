#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cluster/cluster.h"

namespace quern::detail {

/// Bytes on their way from every rank to every other. The ranks may work and meet meanwhile.
///
/// Among many ranks, most of whom have a little for each other, the bytes go by way of a Grid.
class Exchange {
 public:
  /// Starts to send `outgoing[r]` to rank r. Collective. `relays` overrules its choice of route.
  Exchange(Cluster& cluster, std::vector<Bytes> outgoing, std::optional<bool> relays = {});
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() { wait(); }

  /// Waits for what each rank has sent here.
  std::vector<Bytes> finish();

 private:
  /// Of all ranks.
  struct Traffic {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
  };

  Traffic announce(const std::vector<Bytes>& outgoing);
  void start(std::vector<Bytes> outgoing);
  void relay(std::vector<Bytes> outgoing);
  void wait();

  Cluster& cluster_;
  bool is_relayed_ = false;
  Bytes own_;
  std::uint64_t topic_ = 0;
  std::size_t announced_ = 0;
  std::size_t awaited_ = 0;
  std::vector<std::weak_ptr<const Bytes>> sent_;
  std::vector<Bytes> incoming_;
};

}  // namespace quern::detail
