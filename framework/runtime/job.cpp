#include "runtime/job.h"

#include <algorithm>

#include "runtime/engine.h"
#include "runtime/resuming.h"
#include "runtime/side_jobs.h"

namespace quern::detail {
namespace {

// On rank 0, which alone keeps them.
std::vector<RejectLog*> reject_logs(const Plan& plan) {
  std::vector<RejectLog*> logs;
  for (const auto& source : plan.sources()) {
    const auto* text = dynamic_cast<const TextSource*>(source.get());
    if (text != nullptr && text->input().rejects() != nullptr &&
        plan.engine().cluster().rank() == 0 && plan.engine().side_log == nullptr) {
      logs.push_back(text->input().rejects());
    }
  }
  return logs;
}

template <class Member, class... Arguments>
void hold_reviews(Engine& engine, Member member, const Arguments&... arguments) {
  for (const Review& review : std::exchange(engine.reviews, {})) {
    if (review.*member) {
      const SideJobs side(engine);
      (review.*member)(arguments...);
    }
  }
}

}  // namespace

Summary run_job(const Plan& plan, const std::function<void(OperatorPtr)>& attempt,
                const std::function<void()>& commit) {
  Engine& engine = plan.engine();
  const auto logs = reject_logs(plan);
  const auto gets_through = [&] {
    std::ranges::for_each(logs, &RejectLog::start);
    engine.reviews.clear();
    if (engine.resuming != nullptr) {
      engine.resuming->start_attempt();
    }
    try {
      attempt(plan.build());
      return true;
    } catch (const StartOver&) {
      engine.recorder().start_over();
      return false;
    }
  };
  Summary summary;
  engine.together([] {});  // A rank that has failed before the job takes no part in its reviews.
  try {
    engine.together([&] {
      engine.recorder().start_job();
      if (engine.resuming != nullptr) {
        engine.resuming->start_job(plan);
      }
      while (!gets_through()) {
      }
      if (engine.resuming != nullptr) {
        engine.resuming->end_job();
      }
      summary = engine.recorder().finish_job();
      hold_reviews(engine, &Review::after_success);
      if (engine.cluster().rank() == 0) {
        std::ranges::for_each(logs, &RejectLog::commit);
        commit();
      }
    });
  } catch (const SharedError& error) {
    engine.together([&] { hold_reviews(engine, &Review::after_failure, error); });
    throw;
  }
  return summary;
}

}  // namespace quern::detail
