#include <mpi.h>

#include <algorithm>
#include <limits>
#include <mutex>
#include <utility>

#include "cluster/link.h"
#include "quern/communicator.h"

namespace quern::detail {
namespace {

constexpr std::size_t max_message = std::size_t{1} << 30;

// Every rank computes the same counts, so every rank throws or none does.
int mpi_count(std::uint64_t count) {
  if (count > static_cast<std::uint64_t>(std::numeric_limits<int>::max())) {
    throw Error("the ranks have more than 2 GiB of keys or notes to share at once");
  }
  return static_cast<int>(count);
}

Bytes broadcast_from(MPI_Comm communicator, int root, Bytes bytes) {
  std::uint64_t size = bytes.size();
  MPI_Bcast(&size, 1, MPI_UINT64_T, root, communicator);
  bytes.resize(size);
  for (std::size_t done = 0; done < size; done += max_message) {
    MPI_Bcast(bytes.data() + done, mpi_count(std::min(max_message, size - done)), MPI_BYTE, root,
              communicator);
  }
  return bytes;
}

std::vector<Bytes> gather_all(MPI_Comm communicator, const Bytes& bytes) {
  int ranks = 0;
  MPI_Comm_size(communicator, &ranks);
  std::vector<std::uint64_t> sizes(static_cast<std::size_t>(ranks));
  const std::uint64_t size = bytes.size();
  MPI_Allgather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, communicator);
  std::vector<int> counts;
  std::vector<int> offsets;
  std::uint64_t total = 0;
  for (const std::uint64_t each : sizes) {
    counts.push_back(mpi_count(each));
    offsets.push_back(mpi_count(total));
    total += each;
  }
  Bytes all(total, '\0');
  MPI_Allgatherv(bytes.data(), mpi_count(size), MPI_BYTE, all.data(), counts.data(), offsets.data(),
                 MPI_BYTE, communicator);
  std::vector<Bytes> by_rank;
  by_rank.reserve(sizes.size());
  for (std::size_t rank = 0; rank < sizes.size(); ++rank) {
    by_rank.push_back(all.substr(static_cast<std::size_t>(offsets[rank]), sizes[rank]));
  }
  return by_rank;
}

/// A communicator of quern's own, so that its messages never meet the caller's.
/// MPI's default error handler ends the job, so no call's result needs a check.
class MpiLink final : public Cluster::Link {
 public:
  MpiLink(MPI_Comm parent, bool finalizes_mpi) : finalizes_mpi_(finalizes_mpi) {
    MPI_Comm_dup(parent, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
  }
  MpiLink(const MpiLink&) = delete;
  MpiLink& operator=(const MpiLink&) = delete;
  ~MpiLink() override {
    MPI_Comm_free(&communicator_);
    if (finalizes_mpi_) {
      MPI_Finalize();
    }
  }

  std::size_t rank() const override { return static_cast<std::size_t>(rank_); }
  std::size_t size() const override { return static_cast<std::size_t>(size_); }

  void min(std::span<std::uint64_t> values) override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), mpi_count(values.size()), MPI_UINT64_T, MPI_MIN,
                  communicator_);
  }

  std::uint64_t sum(std::uint64_t value) override {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, communicator_);
    return value;
  }

  Bytes broadcast(std::size_t root, Bytes bytes) override {
    return broadcast_from(communicator_, static_cast<int>(root), std::move(bytes));
  }

  std::vector<Bytes> all_gather(const Bytes& bytes) override {
    return gather_all(communicator_, bytes);
  }

  std::vector<Bytes> all_gather_on_node(const Bytes& bytes) override {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    std::vector<Bytes> all = gather_all(node, bytes);
    MPI_Comm_free(&node);
    return all;
  }

  void all_to_all(std::span<std::uint64_t> values) override {
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, values.data(), 1, MPI_UINT64_T, communicator_);
  }

  std::uint64_t exchange(const std::vector<Bytes>& outgoing, std::vector<Bytes>& incoming,
                         std::size_t round_bytes) override {
    std::size_t longest = 0;
    for (std::size_t peer = 0; peer < size(); ++peer) {
      longest = std::max({longest, incoming[peer].size(), outgoing[peer].size()});
    }
    std::uint64_t messages = 0;
    round_bytes = std::min(round_bytes, max_message);
    std::vector<MPI_Request> requests;
    for (std::size_t done = 0; done < longest; done += round_bytes) {
      const auto count = [=](const Bytes& bytes) {
        return mpi_count(std::min(round_bytes, bytes.size() - done));
      };
      requests.clear();
      for (std::size_t step = 1; step < size(); ++step) {
        const std::size_t peer = (rank() + step) % size();
        if (incoming[peer].size() > done) {
          MPI_Irecv(incoming[peer].data() + done, count(incoming[peer]), MPI_BYTE,
                    static_cast<int>(peer), 0, communicator_, &requests.emplace_back());
        }
        if (outgoing[peer].size() > done) {
          ++messages;
          MPI_Isend(outgoing[peer].data() + done, count(outgoing[peer]), MPI_BYTE,
                    static_cast<int>(peer), 0, communicator_, &requests.emplace_back());
        }
      }
      MPI_Waitall(mpi_count(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    }
    return messages;
  }

 private:
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  bool finalizes_mpi_;
};

bool may_call_mpi_on_this_thread() {
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  return is_main != 0 || level >= MPI_THREAD_SERIALIZED;
}

}  // namespace

std::unique_ptr<Cluster::Link> link_to_world() {
  static std::mutex starting;
  const std::scoped_lock lock(starting);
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
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  if (!may_call_mpi_on_this_thread()) {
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
