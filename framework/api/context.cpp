#include "quern/context.h"

#include <fmt/format.h>

#include <csignal>
#include <cstdio>
#include <optional>

#include "cluster/launch.h"
#include "cluster/machine.h"
#include "exec/engine.h"
#include "quern/launch.h"

namespace quern {
Context::Context(const Settings& settings)
    : Context(std::make_shared<detail::Cluster>(detail::Cluster::from_launcher()), settings) {}

Context::Context(std::shared_ptr<detail::Cluster> cluster, const Settings& settings)
    : engine_(std::make_unique<detail::Engine>(std::move(cluster))) {
  engine_->together([this] {
    if (const std::string first = engine_->cluster().broadcast(std::string(version()));
        first != version()) {
      throw Error(fmt::format("rank {} on {} runs quern {}, but rank 0 runs {}", rank(),
                              detail::host_name(), version(), printable(first)),
                  "load the same module or environment on all nodes");
    }
  });
  configure(settings);
}

Context::~Context() { engine_->settle_paused_job(detail::PausedJob::Way::Stop); }

void Context::leave_ranks() { engine_->leave_ranks(); }

void Context::configure(const Settings& settings) { engine_->configure(settings); }
const Settings& Context::settings() const { return engine_->settings(); }
std::size_t Context::rank() const { return engine_->cluster().rank(); }
std::size_t Context::ranks() const { return engine_->cluster().size(); }
bool Context::launched() const { return detail::is_launched(engine_->cluster()); }
const std::string& Context::warning() const { return engine_->warning(); }

void Context::expect_same(const std::string& text, std::string_view what) const {
  engine_->together([&] {
    if (engine_->cluster().broadcast(text) != text) {
      throw Error(fmt::format("rank {} on {} and rank 0 have different {}", rank(),
                              detail::host_name(), what),
                  "give all ranks the same command, and files that they share");
    }
  });
}

int run(const std::function<void(Context&)>& job, const Speller& speller) {
  // A closed pipe and a file size limit then show as failed writes, which all ranks hear of.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  detail::keep_freed_memory();
  std::optional<Context> context;
  try {
    context.emplace();
    context->engine().together([&] {
      job(*context);
      context->engine().cluster().finish();
    });
    return 0;
  } catch (...) {
    const Error error = detail::to_error(std::current_exception());
    if (error.kind() == Error::Kind::OutputClosed) {
      return 0;
    }
    if (!context || context->rank() == 0) {
      std::fputs(report_of(error, speller).c_str(), stderr);
    }
    return error.kind() == Error::Kind::Usage ? 2 : 1;
  }
}

Context context_alone(const Settings& settings) {
  return {std::make_shared<detail::Cluster>(), settings};
}

int run_alone(const std::function<void(Context&)>& job, const Speller& speller) {
  if (detail::is_later_rank()) {
    return 0;
  }
  turn_off_mpi();
  return run(job, speller);
}

}  // namespace quern
