#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "connector/host.h"
#include "connector/write_queue.h"

namespace quern::detail {

/// Puts the numbered chunks of all ranks end to end in one output.
///
/// At the end of a round the ranks work out where each goes, and send on what another rank must
/// write. A chunk that follows the last placed one need not wait for that. Threads write about as
/// much as they add, and leave a little for when the rank has nothing else to do.
class ChunkWriter {
 public:
  explicit ChunkWriter(Host& host) : host_(host) {}

  /// Starts an output, or starts over. The arguments are as in a Sink. Collective.
  void start(const Bytes& header, bool writes_anywhere, WriteQueue::Write write);

  /// A chunk for the next `send`. It may be empty. On any thread.
  void add(std::uint64_t number, Bytes bytes);

  /// Returns where these chunks start. Later calls have higher numbers. Collective.
  std::map<std::uint64_t, std::uint64_t> send(std::map<std::uint64_t, Bytes>&& chunks = {});

  // These three are for any thread. A failure shows at the next `send`.

  /// All that has been sent, unless it is another rank's turn.
  void write_if_free() noexcept;
  /// The same, unless other ranks write too. A slow file then never waits for rows.
  void write_if_alone() noexcept;
  /// Returns whether it had anything to do, which took a moment.
  bool fill_wait() noexcept { return is_shared_ && queue_->write_a_little(); }

  /// All that has been sent. On the main thread.
  void write_all();

  /// Of what has been sent.
  std::uint64_t end() const { return end_; }

 private:
  struct Placed {
    std::uint64_t offset;
    /// The writer of its bytes that share a page with earlier ones.
    std::size_t first_writer;
  };

  /// The first chunks of a round, which were placed as they came.
  struct Lead {
    std::uint64_t first = 0;
    std::uint64_t chunks = 0;
    std::uint64_t last = 0;  ///< that is not empty
    std::uint64_t bytes = 0;
    /// Their bytes in a page that another rank may write. The others are in the queue.
    Bytes start = {};
  };

  void extend_lead();
  std::uint64_t most_held() const;
  void write_surplus(std::uint64_t unplaced_bytes);
  std::map<std::uint64_t, Placed> place(const std::map<std::uint64_t, std::uint64_t>& sizes);
  void route(Placed place, Bytes bytes, std::vector<Bytes>& outgoing);

  Host& host_;
  bool writes_anywhere_ = false;
  bool is_shared_ = false;  // whether all ranks write
  std::optional<WriteQueue> queue_;
  std::uint64_t end_ = 0;
  std::size_t last_writer_ = 0;
  std::uint64_t last_sent_ = 0;  // bytes, of this rank

  std::mutex mutex_;
  Lead lead_;
  std::map<std::uint64_t, Bytes> unplaced_;
  std::uint64_t unplaced_bytes_ = 0;
};

}  // namespace quern::detail
