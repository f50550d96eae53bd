#include "cluster/call.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/dictionary.h"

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
    case Agreement: return "compares " + call.what;
    case End: break;
  }
  return "has left the job";
}

}  // namespace

std::uint64_t CollectiveCall::tag() const { return hash_text(bytes()); }

Bytes CollectiveCall::bytes() const {
  Bytes out;
  put(out, kind);
  put(out, digest);
  put_text(out, what);
  return out;
}

Error out_of_step(const std::vector<Bytes>& by_rank) {
  const auto rank = static_cast<std::size_t>(
      std::ranges::find_if(by_rank, [&](const Bytes& call) { return call != by_rank[0]; }) -
      by_rank.begin());
  const CollectiveCall first = call_in(by_rank[0]);
  const CollectiveCall other = call_in(by_rank[rank]);
  return Error(first.kind == other.kind && first.what == other.what
                   ? fmt::format("rank {} and rank 0 have different {}", rank, first.what)
                   : fmt::format("the ranks are out of step: rank 0 {}, but rank {} {}",
                                 doing(first), rank, doing(other)),
               "every rank must make the same calls of quern, in the same order, to the end");
}

}  // namespace quern::detail
