// Has a join, grouping, window or sort that stands in several places computed once. A plain scan is
// quicker to run again than to keep.

#include <map>

#include "optimizer/rules.h"
#include "plan/build.h"
#include "plan/identity.h"

namespace quern::detail {
namespace {

/// A plan's digest and those of its inputs. Unlike `digest_of`, they tell one Source from another.
struct Likeness {
  Digest digest;
  std::vector<Likeness> inputs;
  /// Whether it has code of which the digest knows nothing, or an effect on the summary.
  bool is_unique = false;
};

Likeness likeness_of(const Plan& plan) {
  const auto* filter = plan.as<Filter>();
  Likeness own{.digest = {},
               .inputs = {},
               .is_unique = plan.as<MapRows>() != nullptr || plan.as<Reduce>() != nullptr ||
                            plan.as<Pipe>() != nullptr || plan.as<Expect>() != nullptr ||
                            plan.as<Watch>() != nullptr ||
                            (filter != nullptr && !filter->reason.empty())};
  Digester digester;
  digester.add(digest_of_step(plan));
  if (const auto* read = plan.as<Read>()) {
    digester.add(reinterpret_cast<std::uintptr_t>(read->source.get()));
  }
  for (const Plan& input : plan.inputs()) {
    const Likeness& theirs = own.inputs.emplace_back(likeness_of(input));
    digester.add(theirs.digest);
    own.is_unique = own.is_unique || theirs.is_unique;
  }
  own.digest = digester.digest();
  return own;
}

bool is_worth_keeping(const Plan& plan, const Likeness& likeness) {
  const auto* join = plan.as<Join>();
  return !likeness.is_unique && plan.needs().limit == no_limit &&
         (plan.as<Aggregation>() != nullptr || plan.as<Window>() != nullptr ||
          plan.as<Sort>() != nullptr || plan.as<AsofJoin>() != nullptr ||
          (join != nullptr && !join->left_keys.empty()));
}

using Repeats = std::map<Digest, std::pair<std::size_t, Keep>>;

// What lies inside a repeated step is computed once anyway.
void count_repeats(const Plan& plan, const Likeness& likeness, Repeats& repeats) {
  if (is_worth_keeping(plan, likeness) && ++repeats[likeness.digest].first > 1) {
    return;
  }
  for (std::size_t i = 0; i < plan.inputs().size(); ++i) {
    count_repeats(plan.inputs()[i], likeness.inputs[i], repeats);
  }
}

Plan with_keeps(const Plan& plan, const Likeness& likeness, const Repeats& repeats) {
  std::vector<Plan> inputs = plan.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = with_keeps(inputs[i], likeness.inputs[i], repeats);
  }
  const Plan own = plan.with_inputs(std::move(inputs));
  const auto found =
      is_worth_keeping(plan, likeness) ? repeats.find(likeness.digest) : repeats.end();
  return found != repeats.end() && found->second.first > 1
             ? passing(own, found->second.second).with(plan.needs())
             : own;
}

}  // namespace

Plan share_subplans(const Plan& plan) {
  const Likeness likeness = likeness_of(plan);
  Repeats repeats;
  count_repeats(plan, likeness, repeats);
  return with_keeps(plan, likeness, repeats);
}

}  // namespace quern::detail
