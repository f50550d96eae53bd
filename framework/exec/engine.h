#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "aggregate/aggregates.h"
#include "cluster/cluster.h"
#include "cluster/team.h"
#include "connector/host.h"
#include "quern/context.h"
#include "series/function.h"
#include "shuffle/workspace.h"

namespace quern::detail {

class Enclosure;

/// A job that waits, on a thread of its own, for its rows to be taken.
class PausedJob {
 public:
  virtual ~PausedJob() = default;

  enum class Way : std::uint8_t {
    Stop,
    Yield,   ///< stop if it can run again later, else finish
    Finish,  ///< unless nobody wants its rows
  };

  /// Returns once it has ended.
  virtual void settle(Way way) = 0;
};

/// What stands behind a Context: the ranks, threads, memory and functions that its jobs share.
class Engine final : public Host {
 public:
  explicit Engine(std::shared_ptr<Cluster> cluster);

  /// Collective.
  void configure(const Settings& settings);

  void leave_ranks();

  /// Only one job uses the engine at a time, so whatever is collective does this first.
  void settle_paused_job(PausedJob::Way way = PausedJob::Way::Yield);

  /// Of the code that builds plans of its own.
  static Engine& behind(Host& host) { return static_cast<Engine&>(host); }

  const Settings& settings() const override { return settings_; }
  std::size_t rank() const override { return cluster_->rank(); }
  std::size_t ranks() const override { return cluster_->size(); }
  std::string node_name() const override;
  std::size_t most_threads() const override { return most_threads_; }
  std::size_t round_bytes() const override { return workspace_.round_bytes; }
  void together(const std::function<void()>& work) override;
  std::uint64_t min(std::uint64_t value) override { return cluster_->min(value); }
  std::uint64_t sum(std::uint64_t value) override { return cluster_->sum(value); }
  Bytes broadcast(Bytes bytes) override { return cluster_->broadcast(std::move(bytes)); }
  std::vector<Bytes> all_gather(const Bytes& bytes) override { return cluster_->all_gather(bytes); }
  Bytes combine(Bytes value, const Cluster::Fold& fold) override {
    return cluster_->combine(std::move(value), fold);
  }
  std::vector<Bytes> exchange(std::vector<Bytes> outgoing) override {
    return cluster_->exchange(std::move(outgoing));
  }
  std::vector<std::uint64_t> share_out(
      std::size_t count, const std::function<std::uint64_t(std::size_t)>& work) override;
  std::optional<Failure> try_each(std::size_t count, const Work& work) override;
  std::shared_ptr<Spool> spool(Schema schema) override;
  Binder row_binder(const Schema& schema) const override;

  Cluster& cluster() { return *cluster_; }
  Team& team() { return team_; }
  Workspace& workspace() { return workspace_; }
  Functions& functions() { return functions_; }
  Aggregates& aggregates() { return aggregates_; }
  SeriesFunctions& series_functions() { return series_functions_; }
  std::vector<std::string> function_names() const;
  bool is_aggregate(const Syntax& syntax) const;
  bool is_series_function(const Syntax& syntax) const;
  /// Those of the functions that the user has defined.
  std::set<std::string>& defined_names() { return defined_names_; }

  const std::string& warning() const { return warning_; }
  /// The instruction set of this rank's kernels.
  const std::string& kernels() const { return kernels_; }

  /// Where the code of the user's functions and sources lies. For many threads.
  void note_user_code(const void* address);
  std::vector<const void*> user_code() const;

  /// The optimizer's rules that are left out, by name. No rule may change a result.
  std::set<std::string, std::less<>> skipped_rules;
  /// The innermost, if there is any.
  const Enclosure* enclosure = nullptr;
  std::shared_ptr<PausedJob> paused_job;

 private:
  std::shared_ptr<Cluster> cluster_;
  Settings settings_;
  std::size_t most_threads_ = 1;
  std::int64_t today_ = 0;
  std::string warning_;
  Team team_;
  Workspace workspace_;
  std::string kernels_;
  Functions functions_;
  Aggregates aggregates_;
  SeriesFunctions series_functions_;
  std::set<std::string> defined_names_;
  mutable std::mutex mutex_;
  std::set<const void*> user_code_;
};

}  // namespace quern::detail
