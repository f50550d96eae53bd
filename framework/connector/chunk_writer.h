#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <map>

#include "connector/host.h"

namespace quern::detail {

/// Puts the numbered chunks of all ranks end to end in one output. At the end of a round the ranks
/// work out where each goes, and send it to its writer. The first thread to come by in the next
/// round does the writing.
class ChunkWriter {
 public:
  using Write = std::function<void(std::uint64_t offset, std::string_view bytes)>;

  explicit ChunkWriter(Host& host) : host_(host) {}

  /// Starts an output, or starts over. The arguments are as in a Sink. Collective.
  void start(const Bytes& header, bool writes_anywhere, Write write);

  /// Returns where the chunks of all ranks start. Later calls have higher numbers. Collective.
  std::map<std::uint64_t, std::uint64_t> send(std::map<std::uint64_t, Bytes>&& chunks);

  /// On any thread. A failure shows at the next `send`.
  void write_if_due() noexcept;
  /// On the main thread.
  void write_due();

  /// Of what has been sent.
  std::uint64_t end() const { return end_; }

 private:
  void write_ready();
  std::map<std::uint64_t, std::uint64_t> place(const std::map<std::uint64_t, Bytes>& chunks);
  void route(std::uint64_t offset, Bytes bytes, std::vector<Bytes>& outgoing);

  Host& host_;
  Write write_;
  bool is_striped_ = false;
  std::uint64_t end_ = 0;
  std::map<std::uint64_t, Bytes> ready_;  // by offset
  std::atomic<bool> is_due_ = false;
  std::exception_ptr failure_;
};

}  // namespace quern::detail
