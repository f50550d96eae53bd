#include "runtime/job.h"

#include <algorithm>

#include "runtime/engine.h"
#include "runtime/resuming.h"
#include "runtime/text_source.h"

namespace quern::detail {
namespace {

// On rank 0, which alone keeps them.
std::vector<RejectLog*> reject_logs(const Plan& plan) {
  std::vector<RejectLog*> logs;
  for (const auto& source : plan.sources()) {
    const auto* text = dynamic_cast<const TextSource*>(source.get());
    if (text != nullptr && text->input().rejects() != nullptr &&
        plan.engine().cluster().rank() == 0) {
      logs.push_back(text->input().rejects());
    }
  }
  return logs;
}

}  // namespace

Summary run_job(const Plan& plan, const std::function<void(OperatorPtr)>& attempt,
                const std::function<void()>& commit) {
  Engine& engine = plan.engine();
  const auto logs = reject_logs(plan);
  const auto gets_through = [&] {
    std::ranges::for_each(logs, &RejectLog::start);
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
    if (engine.cluster().rank() == 0) {
      std::ranges::for_each(logs, &RejectLog::commit);
      commit();
    }
  });
  return summary;
}

}  // namespace quern::detail
