#include "exec/merge_rounds.h"

#include <map>
#include <numeric>

#include "cluster/backlog.h"

namespace quern::detail {
namespace {

/// The slices of one round, as tasks that are numbered like their splits.
class SliceTasks final : public Cargo {
 public:
  SliceTasks(Merge& merge, Movable movable, std::uint64_t first_own)
      : merge_(merge), movable_(movable), first_own_(first_own) {}

  std::vector<std::uint64_t> own() const {
    std::vector<std::uint64_t> tasks(merge_.slices());
    std::iota(tasks.begin(), tasks.end(), first_own_);
    return tasks;
  }

  std::size_t slice_of(std::uint64_t task) const {
    const auto found = taken_over_.find(task);
    return found != taken_over_.end() ? found->second : task - first_own_;
  }

  bool may_go(std::uint64_t task) const override {
    return movable_ == Movable::All ||
           (movable_ == Movable::WholeSeries && merge_.has_whole_series(slice_of(task)));
  }
  Bytes pack(std::uint64_t task) override { return merge_.give_away(slice_of(task)); }
  void unpack(std::uint64_t task, std::string_view bytes) override {
    taken_over_[task] = merge_.take_over(bytes);
  }

 private:
  Merge& merge_;
  Movable movable_;
  std::uint64_t first_own_;
  std::map<std::uint64_t, std::size_t> taken_over_;
};

}  // namespace

MergeMark::MergeMark(Job& job, Merge& merge, std::size_t keys)
    : job_(job), merge_(merge), ledger_(job.checkpoint, "a merge") {
  if (WireReader in(ledger_.mark()); !in.done()) {
    splits = in.get<std::uint64_t>();
    merge.skip_to(in.get_batch(), keys);
  }
  ledger_.on_save([this] {
    Bytes mark;
    put(mark, splits);
    put_batch(mark, merge_.bound());
    ledger_.set_mark(std::move(mark));
  });
}

void MergeMark::end_round() {
  if (merge_.bound().rows() != 0) {
    job_.offer_save();
  }
  job_.recorder().progress(merge_.progress());
}

void run_merge(Job& job, Merge& merge, Movable movable, Consumer& consumer, const OnSlice& work,
               const std::function<void()>& prepare) {
  MergeMark mark(job, merge, merge.keys().size());
  while (merge.next_round()) {
    if (prepare) {
      prepare();
    }
    SliceTasks tasks(merge, movable, mark.splits + job.cluster().rank() * merge.slices());
    const std::size_t most_taken = movable == Movable::None ? 0 : merge.slices() / 2;
    if (!run_round(job, consumer,
                   std::make_unique<Backlog>(job.cluster(), tasks.own(), most_taken, &tasks),
                   [&](const Task& task) { work(tasks.slice_of(task.split), task); })) {
      return;
    }
    mark.splits += job.cluster().size() * merge.slices();
    mark.end_round();
  }
}

}  // namespace quern::detail
