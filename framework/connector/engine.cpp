#include "connector/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cluster/launch.h"
#include "cluster/machine.h"
#include "expr/functions.h"
#include "kernels/target.h"

namespace quern::detail {
namespace {

constexpr std::size_t max_threads = 4096;
constexpr std::uint64_t mebibyte = 1 << 20;

// A run needs about 3 times its size while it is sorted. A round is held up to 8 times over:
// loaded, sent, received, sorted, computed and encoded. Sizes stop growing where the caches do.
void divide_memory(std::uint64_t memory, std::size_t threads, Workspace& workspace) {
  workspace.resident_limit = memory / 10 * 3;
  workspace.run_bytes = std::clamp<std::uint64_t>(memory / 12 / threads, 1, 16 * mebibyte);
  workspace.block_bytes = std::clamp<std::uint64_t>(memory / 1024, 128, mebibyte / 8);
  workspace.slices = 8 * threads;
  workspace.round_bytes = std::clamp<std::uint64_t>(memory / 20, 1, workspace.slices * mebibyte);
  workspace.fan_in = memory / 6 / workspace.block_bytes;
  workspace.table_bytes = std::min(memory / 24, 128 * mebibyte);
}

}  // namespace

Engine::Engine(std::shared_ptr<Cluster> cluster)
    : cluster_(std::move(cluster)),
      kernels_(choose_kernels()),
      functions_(built_in_functions()),
      aggregates_(built_in_aggregates()),
      series_functions_(built_in_series_functions()) {
  functions_["today"] = [this](Call& call) { return define_today(call, today_); };
}

void Engine::note_user_code(const void* address) {
  const std::scoped_lock lock(mutex_);
  user_code_.insert(address);
}

std::vector<const void*> Engine::user_code() const {
  const std::scoped_lock lock(mutex_);
  return {user_code_.begin(), user_code_.end()};
}

std::vector<std::string> Engine::function_names() const {
  std::vector<std::string> names;
  const auto add = [&names](const auto& definitions) {
    for (const auto& [name, definition] : definitions) {
      names.push_back(name);
    }
  };
  add(functions_);
  add(aggregates_);
  add(series_functions_);
  return names;
}

void Engine::together(const std::function<void()>& work) {
  if (Team::is_in_task()) {
    throw Error("a job cannot run inside a function of another job",
                "collect what the function needs before, and capture it");
  }
  try {
    work();
    cluster_->barrier();
  } catch (...) {
    cluster_->fail(std::current_exception());
  }
}

void Engine::configure(const Settings& settings) {
  together([&] {
    if (settings.threads > max_threads) {
      throw Error::usage(
          fmt::format("{} threads are more than the limit of {}", settings.threads, max_threads));
    }
    const Share share = fair_share(*cluster_);
    settings_ = settings;
    settings_.threads =
        settings.threads != 0 ? settings.threads : std::min(share.threads, max_threads);
    settings_.memory = cluster_->min(settings.memory != 0 ? settings.memory : share.memory);
    settings_.split_size = cluster_->max(settings.split_size);
    if (settings_.scratch.empty()) {
      const char* folder = std::getenv("TMPDIR");
      settings_.scratch = folder != nullptr && *folder != '\0' ? folder : "/tmp";
    }
    warning_ = is_launched(*cluster_) ? binding_warning(share, settings_.threads) : "";
    warning_ = std::ranges::max(cluster_->all_gather(warning_));
    most_threads_ = cluster_->max(settings_.threads);
    today_ = static_cast<std::int64_t>(cluster_->min(static_cast<std::uint64_t>(current_day())));
    team_ = Team(settings_.threads);
    divide_memory(settings_.memory, most_threads_, workspace_);
    fit_kept_memory(settings_.memory);
    workspace_.scratch = settings_.scratch;
  });
}

}  // namespace quern::detail
