#include "files/sharing.h"

namespace quern::detail {

std::vector<Bytes> share_results(Host& host, std::size_t count,
                                 const std::function<Bytes(std::size_t task)>& work) {
  const std::size_t ranks = host.ranks();
  const auto task_of = [&](std::size_t own) { return own * ranks + host.rank(); };
  std::vector<Bytes> own((count + ranks - 1 - host.rank()) / ranks);
  const auto failure = host.try_each(own.size(), [&](std::size_t i) { own[i] = work(task_of(i)); });
  const std::uint64_t failed = failure ? task_of(failure->task) : count;
  if (host.min(failed) == failed && failure) {
    std::rethrow_exception(failure->exception);
  }
  Bytes joined;
  for (const Bytes& result : own) {
    put_text(joined, result);
  }
  std::vector<Bytes> all(count);
  for (std::size_t rank = 0; const Bytes& theirs : host.all_gather(joined)) {
    WireReader in(theirs);
    for (std::size_t task = rank++; task < count; task += ranks) {
      all[task] = in.get_text();
    }
  }
  return all;
}

}  // namespace quern::detail
