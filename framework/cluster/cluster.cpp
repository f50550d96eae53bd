#include "cluster/cluster.h"

#include <array>
#include <cstdio>
#include <new>
#include <utility>

#include "cluster/call.h"
#include "cluster/link.h"

namespace quern::detail {
namespace {

using CallKind = CollectiveCall::Kind;

// The error of rank `first`, which passes it as `own`.
Error error_of(Cluster::Link& link, std::size_t first, const Error* own) {
  Bytes bytes;
  if (own != nullptr) {
    put(bytes, own->kind());
    put_text(bytes, own->marked());
  }
  bytes = link.broadcast(first, std::move(bytes));
  WireReader in(bytes);
  const auto kind = in.get<Error::Kind>();
  return Error(in.get_text(), {}, kind);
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

Cluster::Cluster(std::unique_ptr<Link> link)
    : link_(std::move(link)), rank_(link_->rank()), size_(link_->size()) {}

Cluster::~Cluster() {
  if (!link_ || has_parted_) {
    return;
  }
  const bool has_reported = failure_.has_value();
  try {
    finish();
  } catch (const std::exception& error) {
    if (!has_reported) {  // The ranks that throw it may leave the printing to this one.
      std::fprintf(stderr, "quern: %s\n", error.what());
    }
  }
}

// One reduction finds the first rank that has failed, the first that is leaving, and the least and
// the greatest tag. The ranks meet before every call, so none can be a call ahead.
void Cluster::meet(const CollectiveCall& call, const Error* own) {
  if (has_parted_) {
    throw SharedError(own != nullptr ? *own : failure_.value());
  }
  const std::uint64_t tag = call.tag();
  std::array<std::uint64_t, 4> least = {own != nullptr ? rank_ : size_,
                                        call.kind == CallKind::End ? rank_ : size_, tag, ~tag};
  link_->min(least);
  const auto [first_failed, first_leaving, least_tag, inverse_of_greatest] = least;
  if (first_failed != size_) {
    has_parted_ = first_leaving != size_;
    throw SharedError(failure_.emplace(error_of(*link_, first_failed, own)));
  }
  if (least_tag == ~inverse_of_greatest) {
    failure_.reset();
    return;
  }
  has_parted_ = true;
  // Ranks that an error reached in different places unwind differently, and it stays the cause.
  throw SharedError(failure_ ? *failure_
                             : failure_.emplace(out_of_step(link_->all_gather(call.bytes()))));
}

void Cluster::fail(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const SharedError&) {
    throw;
  } catch (...) {
    const Error error = to_error(exception);
    if (size_ > 1) {
      meet({}, &error);
    }
    throw SharedError(error);
  }
}

bool Cluster::check_in(const CollectiveCall& call) {
  if (size_ > 1) {
    ++messages_;
    meet(call, nullptr);
  }
  return size_ > 1;
}

bool Cluster::begin_collective(const CollectiveCall& call) {
  messages_ += size_ > 1 ? 1 : 0;
  return check_in(call);
}

void Cluster::barrier() { check_in({CallKind::Barrier}); }
void Cluster::finish() { check_in({CallKind::End}); }

void Cluster::expect_agreement(std::uint64_t digest, std::string_view what) {
  check_in({CallKind::Agreement, digest, std::string(what)});
}

std::uint64_t Cluster::min(std::uint64_t value) {
  if (begin_collective({CallKind::Min})) {
    link_->min({&value, 1});
  }
  return value;
}

std::uint64_t Cluster::sum(std::uint64_t value) {
  return begin_collective({CallKind::Sum}) ? link_->sum(value) : value;
}

Bytes Cluster::broadcast(Bytes bytes) {
  return begin_collective({CallKind::Broadcast}) ? link_->broadcast(0, std::move(bytes)) : bytes;
}

std::vector<Bytes> Cluster::all_gather(const Bytes& bytes) {
  if (!begin_collective({CallKind::Gather})) {
    return {bytes};
  }
  bytes_sent_ += bytes.size() * (size_ - 1);
  return link_->all_gather(bytes);
}

std::vector<Bytes> Cluster::all_gather_on_node(const Bytes& bytes) {
  return begin_collective({CallKind::GatherOnNode}) ? link_->all_gather_on_node(bytes)
                                                    : std::vector{bytes};
}

std::vector<Bytes> Cluster::exchange(std::vector<Bytes> outgoing, std::size_t round_bytes) {
  if (!begin_collective({CallKind::Exchange})) {
    return outgoing;
  }
  Bytes own = std::exchange(outgoing[rank_], {});
  std::vector<std::uint64_t> sizes;
  for (const Bytes& bytes : outgoing) {
    sizes.push_back(bytes.size());
    bytes_sent_ += bytes.size();
  }
  link_->all_to_all(sizes);
  std::vector<Bytes> incoming(size_);
  for (std::size_t peer = 0; peer < size_; ++peer) {
    incoming[peer].resize(sizes[peer]);
  }
  barrier();  // A rank may have run out of memory.
  messages_ += link_->exchange(outgoing, incoming, round_bytes);
  incoming[rank_] = std::move(own);
  return incoming;
}

}  // namespace quern::detail
