#include <mpi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#include "cluster/cluster.h"
#include "cluster/link.h"
#include "quern/communicator.h"
#include "quern/launch.h"

namespace quern::detail {
namespace {

std::atomic<bool> is_mpi_ending = false;

/// A communicator of quern's own, so that its messages never meet the caller's.
/// MPI's default error handler ends the job, so no call's result needs a check.
///
/// A message begins with a head, for which a rank always has room. A long one follows in pieces.
class MpiLink final : public Link {
 public:
  MpiLink(MPI_Comm parent, bool finalizes_mpi) : finalizes_mpi_(finalizes_mpi) {
    MPI_Comm_dup(parent, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
    expect_head();
  }
  MpiLink(const MpiLink&) = delete;
  MpiLink& operator=(const MpiLink&) = delete;
  ~MpiLink() override {
    MPI_Cancel(requests_.data());
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    MPI_Comm_free(&communicator_);
    if (finalizes_mpi_ && !is_mpi_ending) {
      MPI_Finalize();
    }
  }

  std::size_t rank() const override { return static_cast<std::size_t>(rank_); }
  std::size_t size() const override { return static_cast<std::size_t>(size_); }

  std::string node() const override {
    std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
    int length = 0;
    MPI_Get_processor_name(name.data(), &length);
    return {name.data(), static_cast<std::size_t>(length)};
  }

  bool allows_threads() const override {
    int level = 0;
    MPI_Query_thread(&level);
    return level == MPI_THREAD_MULTIPLE;
  }

  double seconds() const override { return MPI_Wtime(); }

  void send(std::size_t peer, std::uint64_t topic, std::shared_ptr<const Bytes> bytes) override {
    const auto start = [&](const std::shared_ptr<const Bytes>& owner, std::string_view part,
                           Tag tag) {
      transfers_.push_back({owner, nullptr});
      MPI_Isend(part.data(), static_cast<int>(part.size()), MPI_BYTE, static_cast<int>(peer), tag,
                communicator_, &requests_.emplace_back());
    };
    const bool is_short = bytes->size() <= head_bytes - sizeof(Head);
    const auto head = std::make_shared<Bytes>();
    put(*head, Head{rank(), topic, bytes->size()});
    *head += is_short ? std::string_view(*bytes) : "";
    start(head, *head, HeadTag);
    for (std::size_t done = 0; !is_short && done < bytes->size(); done += piece_bytes) {
      start(bytes, std::string_view(*bytes).substr(done, piece_bytes), PieceTag);
    }
  }

  std::vector<Message> advance(bool waits) override {
    std::vector<Message> whole;
    finished_.resize(requests_.size());
    const auto open = static_cast<int>(requests_.size());
    int count = 1;
    waits ? MPI_Waitany(open, requests_.data(), finished_.data(), MPI_STATUS_IGNORE)
          : MPI_Testsome(open, requests_.data(), &count, finished_.data(), MPI_STATUSES_IGNORE);
    finished_.resize(static_cast<std::size_t>(count));
    std::ranges::sort(finished_, std::greater());
    for (const int index : finished_) {
      index == 0 ? take_head(whole) : end_transfer(static_cast<std::size_t>(index), whole);
    }
    return whole;
  }

  bool is_busy() const override { return requests_.size() > 1; }

  void abort(int status) override {
    MPI_Abort(communicator_, status);
    std::_Exit(status);
  }

 private:
  enum Tag : std::uint8_t { HeadTag, PieceTag };

  struct Head {
    std::size_t from;
    std::uint64_t topic;
    std::size_t size;
  };

  /// What a request keeps alive.
  struct Transfer {
    std::shared_ptr<const Bytes> sent;
    std::shared_ptr<Message> received;
  };

  static constexpr std::size_t head_bytes = 4000;  // which Open MPI sends without a handshake
  static constexpr std::size_t piece_bytes = 64 << 20;

  void expect_head() {
    MPI_Irecv(head_.data(), head_bytes, MPI_BYTE, MPI_ANY_SOURCE, HeadTag, communicator_,
              requests_.data());
  }

  void take_head(std::vector<Message>& whole) {
    WireReader in({head_.data(), head_.size()});
    const auto head = in.get<Head>();
    if (head.size <= head_bytes - sizeof head) {
      whole.push_back({head.from, head.topic, Bytes(in.next(head.size))});
    } else {
      const auto message =
          std::make_shared<Message>(Message{head.from, head.topic, Bytes(head.size, '\0')});
      for (std::size_t done = 0; done < head.size; done += piece_bytes) {
        transfers_.push_back({nullptr, message});
        MPI_Irecv(&message->bytes[done], static_cast<int>(std::min(piece_bytes, head.size - done)),
                  MPI_BYTE, static_cast<int>(head.from), PieceTag, communicator_,
                  &requests_.emplace_back());
      }
    }
    expect_head();
  }

  void end_transfer(std::size_t index, std::vector<Message>& whole) {
    if (transfers_[index].received.use_count() == 1) {
      whole.push_back(std::move(*transfers_[index].received));
    }
    std::swap(transfers_[index], transfers_.back());
    transfers_.pop_back();
    requests_[index] = requests_.back();
    requests_.pop_back();
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  bool finalizes_mpi_;
  std::array<char, head_bytes> head_{};
  std::vector<MPI_Request> requests_{MPI_REQUEST_NULL};  // The first is for the next head.
  std::vector<Transfer> transfers_ = std::vector<Transfer>(1);
  std::vector<int> finished_;
};

// If quern started MPI, it asked for threads only for the sake of its own.
bool may_call_mpi_on_this_thread(bool has_quern_started) {
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  return is_main != 0 || (level >= MPI_THREAD_SERIALIZED && !has_quern_started);
}

}  // namespace

std::unique_ptr<Link> link_to_world(bool wants_threads) {
  static std::atomic<bool> has_quern_started = false;
#ifndef SMPI_H  // whose ranks share one process, and wait for each other as they start
  static std::mutex starting;
  const std::scoped_lock lock(starting);
#endif
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (ended != 0) {
    throw Error("MPI has ended and cannot start again",
                "use one Context for all of a program's jobs");
  }
  if (started == 0) {
    int provided = 0;
    has_quern_started = true;
    MPI_Init_thread(nullptr, nullptr, wants_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED,
                    &provided);
  } else if (!may_call_mpi_on_this_thread(has_quern_started)) {
    throw Error("only the thread that started MPI can make a Context on its ranks",
                "run the jobs one after the other; or start MPI with MPI_THREAD_MULTIPLE, and give "
                "each thread a communicator of its own with context_on");
  }
  return std::make_unique<MpiLink>(MPI_COMM_WORLD, started == 0);
}

void expect_mpi() {}

bool heeds_pmi() {
#ifdef OPEN_MPI
  return false;  // It aborts on them.
#else
  return true;
#endif
}

std::shared_ptr<Cluster> adopt(MPI_Comm communicator) {
  return std::make_shared<Cluster>(std::make_unique<MpiLink>(communicator, false));
}

}  // namespace quern::detail

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
void quern::before_mpi_ends(std::function<void()> before) {
  const auto on_delete = [](MPI_Comm, int, void* value, void*) -> int {
    const std::unique_ptr<std::function<void()>> own(static_cast<std::function<void()>*>(value));
    detail::is_mpi_ending = true;
    (*own)();
    return MPI_SUCCESS;
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, new std::function(std::move(before)));
}
