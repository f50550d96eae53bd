#pragma once

#include <exception>
#include <functional>
#include <map>
#include <mutex>

#include "connector/host.h"

namespace quern::detail {

/// Puts the numbered chunks of all ranks end to end in one output. At the end of a round the ranks
/// work out where each goes, and send on what another rank must write. Threads write them in the
/// next round, one as each comes by, so that they seldom wait for each other at the file.
class ChunkWriter {
 public:
  using Write = std::function<void(std::uint64_t offset, std::string_view bytes)>;

  explicit ChunkWriter(Host& host) : host_(host) {}

  /// Starts an output, or starts over. The arguments are as in a Sink. Collective.
  void start(const Bytes& header, bool writes_anywhere, Write write);

  /// Returns where these chunks start. Later calls have higher numbers. Collective.
  std::map<std::uint64_t, std::uint64_t> send(std::map<std::uint64_t, Bytes>&& chunks);

  /// On any thread. A failure shows at the next `send`.
  void write_if_due() noexcept { take_turn(1); }
  /// The same for all chunks, unless other ranks write too. A slow file then never waits for rows.
  void write_all_if_alone() noexcept { take_turn(is_shared_ ? 0 : std::size_t{1} << 32); }
  /// On the main thread.
  void write_due();

  /// Of what has been sent.
  std::uint64_t end() const { return end_; }

 private:
  struct Placed {
    std::uint64_t offset;
    /// The writer of its bytes that share a page with earlier ones.
    std::size_t first_writer;
  };

  void take_turn(std::size_t chunks) noexcept;
  void write_first();
  std::map<std::uint64_t, Placed> place(const std::map<std::uint64_t, Bytes>& chunks);
  void route(Placed place, Bytes bytes, std::vector<Bytes>& outgoing);

  Host& host_;
  Write write_;
  bool is_shared_ = false;  // whether all ranks write
  std::uint64_t end_ = 0;
  std::size_t last_writer_ = 0;
  std::mutex mutex_;
  std::map<std::uint64_t, std::pair<Bytes, std::size_t>> ready_;  // by offset; and their first byte
  std::size_t due_ = 0;  // chunks, also for threads that found another writing
  bool is_writing_ = false;
  std::exception_ptr failure_;
};

}  // namespace quern::detail
