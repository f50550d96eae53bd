#include <algorithm>

#include "exec/execute.h"

namespace quern::detail {
namespace {

/// Numbers the splits of one input after those of the inputs before it.
class Renumberer final : public Relay {
 public:
  Renumberer(Job& job, Consumer& next, const std::vector<bool>& wanted)
      : Relay(next), cluster_(job.cluster()), wanted_(wanted), ends_(job.team().threads()) {}

  void consume(const Task& task, const Batch& batch) override {
    next().consume(moved(task), keep_columns(batch, wanted_));
  }
  void end_split(const Task& task) override {
    ends_[task.thread] = std::max(ends_[task.thread], first_ + task.split + 1);
    next().end_split(moved(task));
  }
  bool end_early(std::uint64_t split) override { return Relay::end_early(first_ + split); }

  /// After the last split so far. Collective.
  std::uint64_t end() { return cluster_.max(std::ranges::max(ends_)); }
  void start_input(std::uint64_t first, std::uint64_t end) {
    first_ = first;
    ends_[0] = end;
  }

 private:
  Task moved(const Task& task) const { return {first_ + task.split, task.thread}; }

  Cluster& cluster_;
  const std::vector<bool>& wanted_;
  std::vector<std::uint64_t> ends_;  // by thread
  std::uint64_t first_ = 0;
};

}  // namespace

void run_step(Job& job, const Plan& plan, const Union& /*step*/, Consumer& consumer) {
  Renumberer renumberer(job, consumer, plan.needs().columns);
  std::uint64_t end = 0;
  for (std::size_t i = 0; i < plan.inputs().size() && renumberer.wants_more(); ++i) {
    Ledger ledger(job.checkpoint, "an input of a union");
    renumberer.start_input(
        end, ledger.mark().empty() ? end : WireReader(ledger.mark()).get<std::uint64_t>());
    ledger.on_save([&] {
      Bytes mark;
      put(mark, renumberer.end());
      ledger.set_mark(std::move(mark));
    });
    ledger.once([&] { execute(job, plan.inputs()[i], renumberer); });
    end = renumberer.end();
  }
}

}  // namespace quern::detail
