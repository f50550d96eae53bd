#include "cluster/backlog.h"

#include <algorithm>

#include "cluster/post.h"

namespace quern::detail {

Backlog::Backlog(Cluster& cluster, const std::vector<std::uint64_t>& own, std::size_t most_taken,
                 Cargo* cargo)
    : cluster_(cluster),
      cargo_(cargo),
      is_shared_(cluster.size() > 1 && most_taken != 0),
      room_(most_taken),
      tasks_(own.begin(), own.end()) {
  if (is_shared_) {
    cluster_.offer_work([this] { return give(); });
    cluster_.poll();
  }
}

Backlog::~Backlog() {
  if (is_shared_) {
    cluster_.offer_work({});
  }
}

std::optional<std::uint64_t> Backlog::next() {
  const std::scoped_lock lock(mutex_);
  if (tasks_.empty()) {
    return std::nullopt;
  }
  const std::uint64_t task = tasks_.front();
  tasks_.pop_front();
  return task;
}

std::size_t Backlog::size() const {
  const std::scoped_lock lock(mutex_);
  return tasks_.size();
}

std::uint64_t Backlog::least() const {
  const std::scoped_lock lock(mutex_);
  return tasks_.empty() ? ~std::uint64_t{0} : std::ranges::min(tasks_);
}

void Backlog::drop_from(std::uint64_t task) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(tasks_, [task](std::uint64_t each) { return each >= task; });
}

// One thread packs all cargo, and holds up this rank's messages meanwhile.
Bytes Backlog::give() {
  constexpr std::size_t most_packed = 4;
  std::unique_lock lock(mutex_);
  const std::size_t half = (tasks_.size() + 1) / 2;
  const std::size_t most = cargo_ != nullptr ? std::min(half, most_packed) : half;
  std::deque<std::uint64_t> tasks;
  for (auto task = tasks_.end(); task != tasks_.begin() && tasks.size() < most;) {
    --task;
    if (cargo_ == nullptr || cargo_->may_go(*task)) {
      tasks.push_front(*task);
      task = tasks_.erase(task);
    }
  }
  lock.unlock();
  Bytes given;
  for (const std::uint64_t task : tasks) {
    put(given, task);
    put_text(given, cargo_ != nullptr ? cargo_->pack(task) : "");
  }
  return given;
}

// It asks a few ranks that lie far apart, as those of one node tend to be slow together. What they
// take is taken from them in turn, so one rank's tasks soon spread over many.
bool Backlog::refill() {
  const std::size_t others = cluster_.size() - 1;
  const std::size_t asked = std::min<std::size_t>(others, 4);
  for (; is_shared_ && room_ != 0 && refusals_ < asked; ++refusals_) {
    const std::size_t peer = (cluster_.rank() + 1 + refusals_ * others / asked) % cluster_.size();
    ++cluster_.messages_;
    cluster_.post_->send(peer, cluster_.topic(Cluster::Purpose::Request),
                         std::make_shared<const Bytes>());
    const Bytes given = cluster_.post_->receive(cluster_.topic(Cluster::Purpose::Reply)).bytes;
    const std::scoped_lock lock(mutex_);
    for (WireReader in(given); !in.done(); room_ -= room_ != 0 ? 1 : 0) {
      tasks_.push_back(in.get<std::uint64_t>());
      if (const std::string_view bytes = in.get_text(); cargo_ != nullptr) {
        cargo_->unpack(tasks_.back(), bytes);
      }
    }
    if (!given.empty()) {
      return true;
    }
  }
  return false;
}

}  // namespace quern::detail
