#include "shuffle/quantiles.h"

#include <algorithm>

#include "columns/rows.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

Batch rows_in(const std::vector<Bytes>& by_rank) {
  BatchBuffer all;
  for (const Bytes& theirs : by_rank) {
    if (const Batch rows = theirs.empty() ? Batch() : WireReader(theirs).get_batch();
        rows.rows() != 0) {
      all.append(rows);
    }
  }
  return all.view();
}

// Sorts the samples over the ranks, so that none has to hold those of all. A few of each rank's
// tell where the ranks' shares begin.
Batch own_share(Cluster& cluster, const Batch& samples, const SortKeys& keys) {
  constexpr std::size_t few = 16;
  const std::size_t ranks = cluster.size();
  const std::size_t step = cluster.sum(samples.rows()) / (few * ranks) + 1;
  RowList chosen;
  for (std::size_t row = cluster.rank() * step / ranks; row < samples.rows(); row += step) {
    chosen.push_back(static_cast<std::uint32_t>(row));
  }
  const Batch marks = gather_rows(cluster, take(samples, chosen));
  const RowList order = marks.rows() != 0 ? sort_rows(marks, keys) : RowList();
  std::vector<Bytes> outgoing(ranks);
  for (std::size_t rank = 0, begin = 0, end = 0; rank < ranks; ++rank, begin = end) {
    const std::size_t mark = (rank + 1) * order.size() / ranks;
    while (end < samples.rows() &&
           (mark == order.size() || compare_rows(samples, end, marks, order[mark], keys) < 0)) {
      ++end;
    }
    if (end > begin) {
      put_batch(outgoing[rank], slice(samples, begin, end - begin));
    }
  }
  return rows_in(cluster.exchange(std::move(outgoing)));
}

Batch in_order(const Batch& rows, const SortKeys& keys) {
  return rows.rows() != 0 ? sorted(rows, keys) : rows;
}

}  // namespace

Batch gather_rows(Cluster& cluster, const Batch& own) {
  if (cluster.size() == 1) {
    return own;
  }
  Bytes bytes;
  put_batch(bytes, own);
  return rows_in(cluster.all_gather(bytes));
}

Batch quantiles(Cluster& cluster, const Batch& samples, const SortKeys& keys, std::size_t parts) {
  Batch own = in_order(samples, keys);
  if (cluster.size() > 1) {
    own = in_order(own_share(cluster, own, keys), keys);
  }
  std::size_t before = 0;
  std::size_t total = 0;
  for (std::size_t rank = 0;
       const std::size_t count : gather_dealt(cluster, std::vector{own.rows()}, cluster.size())) {
    before += rank++ < cluster.rank() ? count : 0;
    total += count;
  }
  RowList chosen;
  for (std::size_t part = 1; part < parts; ++part) {
    if (const std::size_t row = part * total / parts - before; row < own.rows()) {
      chosen.push_back(static_cast<std::uint32_t>(row));
    }
  }
  return gather_rows(cluster, take(own, chosen));
}

}  // namespace quern::detail
