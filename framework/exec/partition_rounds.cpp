#include "exec/partition_rounds.h"

#include <algorithm>

namespace quern::detail {

std::size_t usual_partitions(const Job& job) {
  return (job.checkpoint != nullptr ? 48 : 8) * job.most_threads() * job.cluster().size();
}

PartitionRounds::PartitionRounds(Job& job, std::size_t count)
    : job_(job), ledger_(job.checkpoint, "work on partitions"), done_(count) {
  if (const std::string_view mark = ledger_.mark(); !mark.empty()) {
    done_.assign(mark.begin(), mark.end());
  }
  owners_ = job.cluster().pace().deal(done_.size());
  ledger_.on_save([this] { ledger_.set_mark(Bytes(done_.begin(), done_.end())); });
}

bool PartitionRounds::run(Consumer& consumer, const std::vector<bool>& left_out, const Work& work) {
  constexpr std::size_t most_rounds = 32;
  const std::size_t count = done_.size();
  const std::size_t step =
      ledger_.is_on()
          ? std::max(2 * job_.most_threads() * job_.cluster().size(), count / most_rounds)
          : count;
  for (std::size_t first = 0; first < count; first += step) {
    const std::size_t end = std::min(first + step, count);
    std::vector<std::size_t> own;
    for (std::size_t partition = first; partition < end; ++partition) {
      if (!done_[partition] && !left_out[partition] &&
          owners_[partition] == job_.cluster().rank()) {
        own.push_back(partition);
      }
    }
    if (!run_round(
            job_, consumer, own.size(), [&](std::size_t i) { return own[i]; },
            [&](std::size_t i, const Task& task) { work(own[i], task); })) {
      return false;
    }
    bool is_further = false;
    for (std::size_t partition = first; partition < end; ++partition) {
      is_further = is_further || (!done_[partition] && !left_out[partition]);
      done_[partition] = done_[partition] || !left_out[partition];
    }
    if (is_further) {
      job_.offer_save();
    }
    job_.recorder().progress(static_cast<double>(end) / static_cast<double>(count));
  }
  return true;
}

void PartitionRounds::note_done(std::size_t partition) {
  done_[partition] = true;
  job_.offer_save();
}

}  // namespace quern::detail
