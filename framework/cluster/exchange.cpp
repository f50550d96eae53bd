#include "cluster/exchange.h"

#include <algorithm>
#include <utility>

#include "cluster/call.h"
#include "cluster/grid.h"
#include "cluster/post.h"

namespace quern::detail {
namespace {

/// Bytes on their way between a rank that relays them and the rank at the other end.
struct Relayed {
  std::size_t peer;  ///< that the message is for, or from
  std::size_t other_end;
  std::string_view bytes;
};

std::vector<Bytes> messages_of(const std::vector<Relayed>& all, std::size_t ranks) {
  std::vector<std::size_t> sizes(ranks);
  for (const Relayed& each : all) {
    sizes[each.peer] += 2 * sizeof(std::size_t) + each.bytes.size();
  }
  std::vector<Bytes> messages(ranks);
  for (const Relayed& each : all) {
    messages[each.peer].reserve(sizes[each.peer]);
    put(messages[each.peer], each.other_end);
    put_text(messages[each.peer], each.bytes);
  }
  return messages;
}

std::vector<Relayed> relayed_in(const std::vector<Bytes>& messages) {
  std::vector<Relayed> all;
  for (std::size_t peer = 0; peer < messages.size(); ++peer) {
    for (WireReader in(messages[peer]); !in.done();) {
      all.push_back({peer, in.get<std::size_t>(), in.get_text()});
    }
  }
  return all;
}

}  // namespace

Exchange::Exchange(Cluster& cluster, std::vector<Bytes> outgoing, std::optional<bool> relays)
    : cluster_(cluster) {
  constexpr std::uint64_t small_message = 128 << 10;
  own_ = std::exchange(outgoing[cluster.rank()], {});
  const Traffic traffic = announce(outgoing);
  is_relayed_ = relays.value_or(Grid(cluster.size()).would_save_on(traffic.messages) &&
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
  const auto hop = [&](const std::vector<Relayed>& all, std::vector<Bytes>& holder) {
    std::vector<Bytes> messages = messages_of(all, size);
    holder.clear();
    announce(messages);
    start(std::move(messages));
  };
  const Grid grid(size);
  std::vector<Relayed> to_rows;
  for (std::size_t to = 0; to < size; ++to) {
    if (!outgoing[to].empty()) {
      to_rows.push_back({grid.stop_between(cluster_.rank(), to), to, outgoing[to]});
    }
  }
  hop(to_rows, outgoing);
  wait();
  std::vector<Relayed> along_row = relayed_in(incoming_);
  for (Relayed& each : along_row) {
    std::swap(each.peer, each.other_end);
  }
  hop(along_row, incoming_);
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
    const std::vector<Bytes> messages = std::exchange(by_rank, std::vector<Bytes>(cluster_.size()));
    for (const Relayed& each : relayed_in(messages)) {
      by_rank[each.other_end] = each.bytes;
    }
  }
  by_rank[cluster_.rank()] = std::move(own_);
  return by_rank;
}

}  // namespace quern::detail
