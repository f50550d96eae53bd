#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "cluster/link.h"
#include "cluster/pulse.h"

namespace quern::detail {

/// A rank's messages, which wait by topic until they are asked for. Where MPI allows it, a helper
/// thread moves them while the rank works. The methods are for the main thread.
class Post {
 public:
  /// It is called on the helper thread too.
  using Answer = std::function<Bytes()>;

  explicit Post(std::unique_ptr<Link> link) : link_(std::move(link)) {}
  Post(const Post&) = delete;
  Post& operator=(const Post&) = delete;
  ~Post();

  const Link& link() const { return *link_; }

  /// Starts the helper, which ends the job if the rank before this is silent for so long. All ranks
  /// call it, or none.
  void start_helper(std::chrono::seconds patience, std::string node_before);

  /// Returns at once.
  void send(std::size_t peer, std::uint64_t topic, const std::shared_ptr<const Bytes>& bytes);
  /// Waits for one that has the topic, from any rank or from the given one.
  Message receive(std::uint64_t topic, std::optional<std::size_t> from = {});
  /// Waits until the bytes have gone, which nobody else may hold.
  void wait_until_sent(const std::weak_ptr<const Bytes>& bytes);
  /// Does what can be done at once.
  void poll();

  /// From now on each message of this topic, and no other, gets a reply with the next topic.
  void answer(std::uint64_t topic, Answer answer);

  /// How long the main thread has waited, in the link's seconds.
  double waited() const { return waited_; }

  /// As in Cluster::Chore. Its time does not count as waiting.
  std::function<bool()> chore;

 private:
  void help();
  bool do_chore(std::unique_lock<std::mutex>& lock);
  void wait_until(const std::function<bool()>& is_over);
  // These two are called with the lock.
  void advance(bool waits);
  void reply();

  std::unique_ptr<Link> link_;
  std::mutex mutex_;
  std::multimap<std::uint64_t, Message> arrived_;
  std::uint64_t answered_topic_ = 0;
  Answer answer_;
  double waited_ = 0;

  std::optional<Pulse> pulse_;
  std::condition_variable wake_helper_;
  std::array<double, 2> polled_at_{};  // the last two times
  bool is_helper_dozing_ = false;
  bool is_closing_ = false;
  std::thread helper_;
};

}  // namespace quern::detail
