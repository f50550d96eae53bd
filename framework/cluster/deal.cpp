#include "cluster/deal.h"

namespace quern::detail {

std::vector<Bytes> run_dealt(Cluster& cluster, Team& team, std::size_t count,
                             const std::function<Bytes(std::size_t task)>& work) {
  std::vector<Bytes> results((count + cluster.size() - 1 - cluster.rank()) / cluster.size());
  const auto run = [&](std::size_t i, std::size_t) {
    results[i] = work(i * cluster.size() + cluster.rank());
  };
  if (team.is_at_work()) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      run(i, 0);
    }
  } else {
    team.for_each(results.size(), run);
  }
  Bytes own;
  for (const Bytes& result : results) {
    put_text(own, result);
  }
  const std::vector<Bytes> by_rank = cluster.all_gather(own);
  std::vector<WireReader> readers(by_rank.begin(), by_rank.end());
  results.resize(count);
  for (std::size_t task = 0; task < count; ++task) {
    results[task] = readers[task % readers.size()].get_text();
  }
  return results;
}

}  // namespace quern::detail
