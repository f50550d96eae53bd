#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "cluster/pace.h"
#include "columns/wire.h"
#include "quern/error.h"

namespace quern::detail {

struct CollectiveCall;
class Link;
class Post;

/// An Error that every rank has, so that none waits for another.
class SharedError : public Error {
 public:
  explicit SharedError(const Error& error) : Error(error) {}
};

/// Any exception as an Error.
Error to_error(const std::exception_ptr& exception);

/// The ranks of a job. All methods but the plain accessors are collective, for the main thread.
///
/// Every collective is a meeting, at which values go up a tree of the ranks and the result comes
/// down. With them goes whether a rank has failed. So a rank that catches an exception anywhere
/// only has to call `fail`: the others throw the same error from their next collective.
/// Each rank also tells which call it has come to. If those differ, all ranks throw, then and from
/// every later collective.
class Cluster {
 public:
  /// Adds to the value of some ranks that of the next ones.
  using Fold = std::function<void(Bytes& value, std::string_view later)>;

  /// While it lives, the main thread calls `work` over and over when it waits for other ranks. That
  /// takes a moment, makes no collective call, and returns whether it had anything to do.
  class Chore {
   public:
    Chore(Cluster& cluster, std::function<bool()> work);
    Chore(const Chore&) = delete;
    Chore& operator=(const Chore&) = delete;
    ~Chore();

   private:
    Post* post_;
    std::function<bool()> outer_;
  };

  /// This process alone, without MPI.
  Cluster();
  /// Collective.
  explicit Cluster(std::unique_ptr<Link> link);
  Cluster(Cluster&& other) noexcept;
  /// Calls `finish`, and prints the error that it cannot throw.
  ~Cluster();

  /// The ranks of the launcher that started this process; if none did, this process alone.
  static Cluster from_launcher();

  std::size_t rank() const { return rank_; }
  std::size_t size() const { return size_; }
  bool uses_mpi() const { return post_ != nullptr; }
  std::uint64_t bytes_sent() const { return bytes_sent_; }
  /// A collective call counts as one.
  std::uint64_t messages() const { return messages_; }
  /// The ranks' clock, which a simulator keeps.
  double seconds() const;
  /// A clock that stands still while this rank waits for others.
  double working_seconds() const;
  Pace& pace() { return pace_; }

  void barrier();

  /// The meeting at the end of a program's jobs. Throws if another rank goes on to any other call.
  void finish();

  /// Throws unless all ranks pass the same. `what` is a plural, as in "have different plans".
  void expect_agreement(std::uint64_t digest, std::string_view what);

  std::uint64_t min(std::uint64_t value);
  std::uint64_t max(std::uint64_t value) { return ~min(~value); }
  std::uint64_t sum(std::uint64_t value);

  /// The last in the order of bytes, and so empty only if all are.
  Bytes greatest(Bytes bytes);

  /// Rank 0's bytes.
  Bytes broadcast(Bytes bytes);

  /// Every rank's bytes, which should be few, by rank.
  std::vector<Bytes> all_gather(const Bytes& bytes);

  /// The same, among the ranks that share this one's node.
  std::vector<Bytes> all_gather_on_node(const Bytes& bytes);

  /// All ranks' values folded into one, of which rank 0 then makes the result.
  Bytes combine(Bytes value, const Fold& fold, const std::function<void(Bytes&)>& conclude = {});

  /// What rank 0 makes of every rank's bytes.
  Bytes decide(const Bytes& bytes, const std::function<Bytes(std::vector<Bytes> by_rank)>& judge);

  /// Sends `outgoing[r]` to rank r and returns what each rank sent here. Any size will do.
  std::vector<Bytes> exchange(std::vector<Bytes> outgoing);

  /// Lets messages move on, and answers those who ask for work. Not collective.
  void poll();

  /// Tells the other ranks of an exception, unless it came from them, and throws a SharedError.
  /// If several ranks fail, it is the error of the lowest.
  [[noreturn]] void fail(const std::exception_ptr& exception);

 private:
  friend class Backlog;
  friend class Exchange;

  /// Between two meetings, each kind of message has a topic.
  enum class Purpose : std::uint8_t { Up, Down, Rows, Request, Reply };
  std::uint64_t topic(Purpose purpose) const {
    return meetings_ << 3 | static_cast<std::uint64_t>(purpose);
  }

  void start_helper();
  Bytes meet(const CollectiveCall& call, Bytes value = {}, const Fold& fold = {},
             const std::function<void(Bytes&)>& conclude = {}, const Error* own = nullptr);
  void pass_down(Bytes& result);
  std::vector<Bytes> gather(const CollectiveCall& call, const Bytes& bytes);
  void offer_work(std::function<Bytes()> give);

  std::unique_ptr<Post> post_;
  std::function<Bytes()> give_work_;
  std::uint64_t meetings_ = 0;
  std::size_t rank_ = 0;
  std::size_t size_ = 1;
  Pace pace_{size_};
  std::uint64_t bytes_sent_ = 0;
  std::uint64_t messages_ = 0;
  std::optional<Error> failure_;  // that the last meeting threw
  bool has_parted_ = false;       // so the ranks can never meet again
};

/// A Fold that puts the values end to end.
void append_later(Bytes& value, std::string_view later);

/// A Fold for values that are equally many 64-bit numbers, which it adds up place by place.
void add_words(Bytes& value, std::string_view later);

/// Of `total` things that were dealt to the ranks in turn, every rank's values in order.
/// Collective.
template <class T>
std::vector<T> gather_dealt(Cluster& cluster, const std::vector<T>& own, std::size_t total) {
  Bytes bytes;
  for (const T& value : own) {
    put(bytes, value);
  }
  const std::vector<Bytes> by_rank = cluster.all_gather(bytes);
  std::vector<WireReader> readers(by_rank.begin(), by_rank.end());
  std::vector<T> all(total);
  for (std::size_t i = 0; i < total; ++i) {
    all[i] = readers[i % readers.size()].get<T>();
  }
  return all;
}

}  // namespace quern::detail
