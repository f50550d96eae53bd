#include "optimizer/keeps.h"

#include <algorithm>
#include <map>

#include "optimizer/rules.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

// All uses of the largest that is not unified, which may hold others but is held by none.
std::vector<Plan> uses_of_next(const Plan& plan) {
  std::vector<Plan> uses;
  any_step(plan, [&](const Plan& step) {
    if (const auto* keep = step.as<Keep>(); keep != nullptr && !keep->is_unified) {
      uses.push_back(step);
    }
    return false;
  });
  if (!uses.empty()) {
    const Keep largest = *std::ranges::max(uses, {}, &Plan::height).as<Keep>();
    std::erase_if(uses, [&](const Plan& use) { return use.as<Keep>()->token != largest.token; });
  }
  return uses;
}

}  // namespace

Plan keep_spent_inputs(const Plan& plan) {
  std::map<const Source*, std::pair<std::size_t, Keep>> reads;
  any_step(plan, [&](const Plan& step) {
    const auto* read = step.as<Read>();
    if (read != nullptr && (!read->traits->can_be_reread || read->source->rejects() != nullptr)) {
      ++reads[read->source.get()].first;
    }
    return false;
  });
  return bottom_up(plan, [&](const Plan& step) {
    const auto* read = step.as<Read>();
    const auto found = read != nullptr ? reads.find(read->source.get()) : reads.end();
    return found != reads.end() && found->second.first > 1 ? passing(step, found->second.second)
                                                           : step;
  });
}

Plan unify_keeps(Plan plan) {
  for (std::vector<Plan> uses; !(uses = uses_of_next(plan)).empty();) {
    const Plan ordered = std::ranges::max(uses, {}, [](const Plan& use) {
                           return use.input().needs().order;
                         }).input();
    Needs needs = ordered.needs();
    for (const Plan& use : uses) {
      std::transform(needs.columns.begin(), needs.columns.end(), use.needs().columns.begin(),
                     needs.columns.begin(), std::logical_or());
    }
    const Plan input = prune_columns(ordered.with(std::move(needs)));
    const Keep unified{uses[0].as<Keep>()->token, true};
    plan = bottom_up(plan, [&](const Plan& step) {
      const auto* keep = step.as<Keep>();
      return keep != nullptr && keep->token == unified.token
                 ? step.with(unified).with_input(0, input)
                 : step;
    });
  }
  return plan;
}

}  // namespace quern::detail
