#include "cluster/call.h"

#include <fmt/format.h>

namespace quern::detail {
namespace {

CollectiveCall call_in(const Bytes& bytes) {
  WireReader in(bytes);
  return {in.get<CollectiveCall::Kind>(), in.get<std::uint64_t>(), std::string(in.get_text())};
}

std::string doing(const CollectiveCall& call) {
  using enum CollectiveCall::Kind;
  switch (call.kind) {
    case Barrier: return "waits for a step to end";
    case Min: return "compares a number";
    case Sum: return "adds up a number";
    case Broadcast: return "shares a value of rank 0";
    case Gather: return "gathers values";
    case GatherOnNode: return "gathers values on its node";
    case Exchange: return "exchanges rows";
    case Combine: return "combines values";
    case Agreement: return "compares " + call.what;
    case End: break;
  }
  return "has left the job";
}

}  // namespace

Bytes CollectiveCall::bytes() const {
  Bytes out;
  put(out, kind);
  put(out, digest);
  put_text(out, what);
  return out;
}

void Attendance::add(std::size_t rank, Attendance later) {
  if (odd_rank == 0) {
    odd_rank = later.call != call ? rank : later.odd_rank;
    odd_call = std::move(later.call != call ? later.call : later.odd_call);
  }
  if (!failure) {
    failure = std::move(later.failure);
  }
  is_one_leaving = is_one_leaving || later.is_one_leaving;
}

void Attendance::append_to(Bytes& payload) const {
  const std::size_t start = payload.size();
  put_text(payload, call);
  put(payload, odd_rank);
  put_text(payload, odd_call);
  put(payload, is_one_leaving);
  if (failure) {
    put(payload, failure->kind());
    put_text(payload, failure->marked());
  }
  put(payload, start);
}

Attendance Attendance::take_from(Bytes& payload) {
  const std::size_t end = payload.size() - sizeof(std::size_t);
  const auto start = WireReader(std::string_view(payload).substr(end)).get<std::size_t>();
  WireReader in(std::string_view(payload).substr(start, end - start));
  Attendance taken{Bytes(in.get_text()), in.get<std::size_t>(), Bytes(in.get_text()), std::nullopt,
                   in.get<bool>()};
  if (!in.done()) {
    const auto kind = in.get<Error::Kind>();
    taken.failure.emplace(in.get_text(), std::string_view(), kind);
  }
  payload.resize(start);
  return taken;
}

Error Attendance::out_of_step() const {
  const CollectiveCall first = call_in(call);
  const CollectiveCall other = call_in(odd_call);
  return Error(first.kind == other.kind && first.what == other.what
                   ? fmt::format("rank {} and rank 0 have different {}", odd_rank, first.what)
                   : fmt::format("the ranks are out of step: rank 0 {}, but rank {} {}",
                                 doing(first), odd_rank, doing(other)),
               "every rank must make the same calls of quern, in the same order, to the end");
}

}  // namespace quern::detail
