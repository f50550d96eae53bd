#include "cluster/exchange.h"

#include <algorithm>
#include <utility>

#include "cluster/call.h"
#include "cluster/post.h"

namespace quern::detail {
namespace {

void put_parcel(Bytes& out, std::size_t rank, std::string_view bytes) {
  put(out, rank);
  put_text(out, bytes);
}

template <class Use>
void for_each_parcel(std::vector<Bytes> by_rank, Use use) {
  for (std::size_t from = 0; from < by_rank.size(); ++from) {
    const Bytes parcels = std::move(by_rank[from]);
    for (WireReader in(parcels); !in.done();) {
      const auto rank = in.get<std::size_t>();
      use(from, rank, in.get_text());
    }
  }
}

}  // namespace

Exchange::Exchange(Cluster& cluster, std::vector<Bytes> outgoing, std::optional<bool> relays)
    : cluster_(cluster) {
  constexpr std::uint64_t small_message = 128 << 10;
  while (width_ * width_ < cluster.size()) {
    ++width_;
  }
  own_ = std::exchange(outgoing[cluster.rank()], {});
  const Traffic traffic = announce(outgoing);
  is_relayed_ = relays.value_or(traffic.messages > 4 * width_ * cluster.size() &&
                                traffic.bytes < traffic.messages * small_message);
  is_relayed_ ? relay(std::move(outgoing)) : start(std::move(outgoing));
}

// Tells each rank how many messages to expect.
Exchange::Traffic Exchange::announce(const std::vector<Bytes>& outgoing) {
  Bytes counts;
  Traffic own;
  for (std::size_t peer = 0; peer < outgoing.size(); ++peer) {
    const std::uint64_t messages = peer != cluster_.rank() && !outgoing[peer].empty() ? 1 : 0;
    put(counts, messages);
    own = {own.messages + messages, own.bytes + outgoing[peer].size()};
  }
  put(counts, own);
  counts = cluster_.meet({CollectiveCall::Kind::Exchange}, std::move(counts), add_words);
  WireReader in(counts);
  announced_ = WireReader(in.next(sizeof(std::uint64_t) * outgoing.size())
                              .substr(sizeof(std::uint64_t) * cluster_.rank()))
                   .get<std::uint64_t>();
  return in.get<Traffic>();
}

void Exchange::start(std::vector<Bytes> outgoing) {
  topic_ = cluster_.topic(Cluster::Purpose::Rows);
  incoming_.assign(cluster_.size(), {});
  incoming_[cluster_.rank()] = std::move(outgoing[cluster_.rank()]);
  for (std::size_t step = 1; step < cluster_.size(); ++step) {
    if (const std::size_t peer = (cluster_.rank() + step) % cluster_.size();
        !outgoing[peer].empty()) {
      ++cluster_.messages_;
      cluster_.bytes_sent_ += outgoing[peer].size();
      const auto bytes = std::make_shared<const Bytes>(std::move(outgoing[peer]));
      sent_.push_back(bytes);
      cluster_.post_->send(peer, topic_, bytes);
    }
  }
  awaited_ = announced_;
  cluster_.poll();
}

void Exchange::relay(std::vector<Bytes> outgoing) {
  const std::size_t size = cluster_.size();
  std::vector<Bytes> along_row(size);
  for (std::size_t to = 0; to < size; ++to) {
    if (const Bytes bytes = std::move(outgoing[to]); !bytes.empty()) {
      const std::size_t via = cluster_.rank() / width_ * width_ + to % width_;
      put_parcel(along_row[via < size ? via : via - width_], to, bytes);  // The last row is short.
    }
  }
  announce(along_row);
  start(std::move(along_row));
  wait();
  std::vector<Bytes> down_column(size);
  for_each_parcel(std::move(incoming_),
                  [&](std::size_t from, std::size_t to, std::string_view bytes) {
                    put_parcel(down_column[to], from, bytes);
                  });
  announce(down_column);
  start(std::move(down_column));
}

// All ranks have come to the meeting before, and so have sent their part.
void Exchange::wait() {
  for (; awaited_ != 0; --awaited_) {
    Message message = cluster_.post_->receive(topic_);
    incoming_[message.from] = std::move(message.bytes);
  }
  for (const auto& bytes : std::exchange(sent_, {})) {
    cluster_.post_->wait_until_sent(bytes);
  }
}

std::vector<Bytes> Exchange::finish() {
  wait();
  std::vector<Bytes> by_rank = std::move(incoming_);
  if (is_relayed_) {
    for_each_parcel(
        std::exchange(by_rank, std::vector<Bytes>(cluster_.size())),
        [&](std::size_t, std::size_t from, std::string_view bytes) { by_rank[from] = bytes; });
  }
  by_rank[cluster_.rank()] = std::move(own_);
  return by_rank;
}

}  // namespace quern::detail
