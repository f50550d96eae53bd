#include "cluster/cluster.h"

#include <algorithm>
#include <limits>
#include <new>
#include <utility>

#include "cluster/link.h"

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

std::uint64_t reduce(MPI_Comm communicator, std::uint64_t value, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, operation, communicator);
  return value;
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

}  // namespace

Error to_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error("out of memory", "a lower " + setting("memory") + " makes the job spill sooner");
  } catch (const std::exception& error) {
    return Error(marked_message(error));
  } catch (...) {
    return Error("an exception was thrown that is no std::exception");
  }
}

Cluster::Cluster() = default;
Cluster::Cluster(Cluster&& other) noexcept = default;
Cluster::~Cluster() = default;

Cluster::Cluster(std::unique_ptr<Link> link) : link_(std::move(link)) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(link_->communicator, &rank);
  MPI_Comm_size(link_->communicator, &size);
  rank_ = static_cast<std::size_t>(rank);
  size_ = static_cast<std::size_t>(size);
}

void Cluster::throw_if_any_failed(const Error* own) {
  const std::uint64_t first = reduce(link_->communicator, own != nullptr ? rank_ : size_, MPI_MIN);
  if (first == size_) {
    return;
  }
  Bytes bytes;
  if (own != nullptr) {
    put(bytes, own->kind());
    put_text(bytes, own->marked());
  }
  bytes = broadcast_from(link_->communicator, static_cast<int>(first), std::move(bytes));
  WireReader in(bytes);
  const auto kind = in.get<Error::Kind>();
  throw SharedError(Error(in.get_text(), {}, kind));
}

void Cluster::fail(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const SharedError&) {
    throw;
  } catch (...) {
    const Error error = to_error(exception);
    if (size_ > 1) {
      throw_if_any_failed(&error);
    }
    throw SharedError(error);
  }
}

void Cluster::barrier() {
  if (size_ > 1) {
    ++messages_;
    throw_if_any_failed(nullptr);
  }
}

bool Cluster::begin_collective() {
  barrier();
  messages_ += size_ > 1 ? 1 : 0;
  return size_ > 1;
}

std::uint64_t Cluster::min(std::uint64_t value) {
  return begin_collective() ? reduce(link_->communicator, value, MPI_MIN) : value;
}

std::uint64_t Cluster::sum(std::uint64_t value) {
  return begin_collective() ? reduce(link_->communicator, value, MPI_SUM) : value;
}

Bytes Cluster::broadcast(Bytes bytes) {
  return begin_collective() ? broadcast_from(link_->communicator, 0, std::move(bytes)) : bytes;
}

std::vector<Bytes> Cluster::all_gather(const Bytes& bytes) {
  if (!begin_collective()) {
    return {bytes};
  }
  bytes_sent_ += bytes.size() * (size_ - 1);
  return gather_all(link_->communicator, bytes);
}

std::vector<Bytes> Cluster::all_gather_on_node(const Bytes& bytes) {
  if (!begin_collective()) {
    return {bytes};
  }
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(link_->communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  std::vector<Bytes> all = gather_all(node, bytes);
  MPI_Comm_free(&node);
  return all;
}

std::vector<Bytes> Cluster::exchange(std::vector<Bytes> outgoing, std::size_t round_bytes) {
  if (!begin_collective()) {
    return outgoing;
  }
  std::vector<Bytes> incoming(size_);
  Bytes own = std::exchange(outgoing[rank_], {});
  std::vector<std::uint64_t> sizes(size_);
  std::ranges::transform(outgoing, sizes.begin(), [](const Bytes& bytes) { return bytes.size(); });
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, link_->communicator);
  std::size_t longest = 0;
  for (std::size_t peer = 0; peer < size_; ++peer) {
    incoming[peer].resize(sizes[peer]);
    longest = std::max({longest, incoming[peer].size(), outgoing[peer].size()});
    bytes_sent_ += outgoing[peer].size();
  }
  barrier();  // A rank may have run out of memory.

  round_bytes = std::min(round_bytes, max_message);
  std::vector<MPI_Request> requests;
  for (std::size_t done = 0; done < longest; done += round_bytes) {
    const auto count = [=](const Bytes& bytes) {
      return mpi_count(std::min(round_bytes, bytes.size() - done));
    };
    requests.clear();
    for (std::size_t step = 1; step < size_; ++step) {
      const std::size_t peer = (rank_ + step) % size_;
      if (incoming[peer].size() > done) {
        MPI_Irecv(incoming[peer].data() + done, count(incoming[peer]), MPI_BYTE,
                  static_cast<int>(peer), 0, link_->communicator, &requests.emplace_back());
      }
      if (outgoing[peer].size() > done) {
        ++messages_;
        MPI_Isend(outgoing[peer].data() + done, count(outgoing[peer]), MPI_BYTE,
                  static_cast<int>(peer), 0, link_->communicator, &requests.emplace_back());
      }
    }
    MPI_Waitall(mpi_count(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }
  incoming[rank_] = std::move(own);
  return incoming;
}

}  // namespace quern::detail
