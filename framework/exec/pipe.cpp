#include <algorithm>

#include "checkpoint/checkpoint.h"
#include "exec/join/held_side.h"
#include "exec/partition_rounds.h"
#include "exec/shuffling.h"
#include "shuffle/sort.h"
#include "shuffle/sorted_reader.h"

namespace quern::detail {
namespace {

std::unique_ptr<Conduit> open_conduit(Job& job, const Pipe& step, Consumer& next, Task task) {
  return step.open({[&next, task](const Batch& rows) { push(next, task, rows); },
                    [&job](const std::string& counter, std::int64_t amount) {
                      job.recorder().count(counter, amount);
                    },
                    [checkpoint = job.checkpoint] {
                      if (checkpoint != nullptr) {
                        checkpoint->expect_time_left();
                      }
                    }});
}

/// A Conduit for each split that has rows.
class SplitPiper final : public Consumer {
 public:
  SplitPiper(Job& job, const Pipe& step, Consumer& next)
      : job_(job), step_(step), next_(next), lanes_(job.team().threads()) {}

  void consume(const Task& task, const Batch& batch) override {
    Lane& lane = lanes_[task.thread];
    if (lane.split != task.split) {  // The last may have failed.
      lane = {task.split};
    }
    if (step_.stretch == Pipe::Stretch::Split) {
      write(task, batch);
      return;
    }
    lane.held.append(batch);
    if (lane.held.view().bytes() >= most_sorted_bytes) {
      write_sorted(task);
    }
  }

  void end_split(const Task& task) override {
    if (lanes_[task.thread].split == task.split) {
      write_sorted(task);
      close(task);
    }
    next_.end_split(task);
  }

  bool end_round() override { return next_.end_round(); }
  bool end_early(std::uint64_t split) override { return next_.end_early(split); }
  bool wants_long_splits() const override { return true; }

 private:
  static constexpr std::size_t most_sorted_bytes = 32 << 20;

  struct Lane {
    std::uint64_t split = no_limit;
    std::unique_ptr<Conduit> conduit = {};
    BatchBuffer held = {};
  };

  void write(const Task& task, const Batch& rows) {
    std::unique_ptr<Conduit>& conduit = lanes_[task.thread].conduit;
    if (!conduit) {
      conduit = open_conduit(job_, step_, next_, task);
    }
    conduit->write(rows);
  }

  void close(const Task& task) {
    if (const std::unique_ptr<Conduit> conduit = std::move(lanes_[task.thread].conduit)) {
      conduit->close();
    }
  }

  void write_sorted(const Task& task) {
    if (const Batch rows = std::exchange(lanes_[task.thread].held, {}).view(); rows.rows() != 0) {
      const RowList order = sort_rows(rows, leading_keys(1));
      for (std::size_t done = 0; done < order.size(); done += batch_rows) {
        write(task,
              take(rows, RowSpan(order).subspan(done, std::min(batch_rows, order.size() - done))));
      }
      close(task);
    }
  }

  Job& job_;
  const Pipe& step_;
  Consumer& next_;
  std::vector<Lane> lanes_;
};

// Enough for a few threads early on, and then of a size that is worth a process.
std::size_t count_ranges(std::uint64_t rows) {
  return std::clamp<std::uint64_t>(
      std::max(rows / 500'000, std::min<std::uint64_t>(rows / 50'000, 32)), 1, 1 << 16);
}

// The keys that begin all ranges but the first. Which rows are sampled goes by their numbers alone.
Batch choose_splitters(Job& job, HeldSide& held, std::size_t ranges) {
  constexpr std::size_t samples_per_range = 64;
  const std::uint64_t step = held.rows() / (ranges * samples_per_range) + 1;
  std::vector<Bytes> samples(job.team().threads());
  job.team().for_each(ranges > 1 ? held.parts().size() : 0, [&](std::size_t i, std::size_t thread) {
    const HeldSide::Part& part = held.parts()[i];
    const auto first = static_cast<std::uint64_t>(part.first);
    RowList chosen;
    for (std::uint64_t row = step - 1 - (first + (first >> 32) * 0x9E37'79B9) % step;
         row < part.rows; row += step) {
      chosen.push_back(static_cast<std::uint32_t>(row));
    }
    if (!chosen.empty()) {
      put_batch(samples[thread], take(columns_of(held.store().get(part.block), 0, 1), chosen));
    }
  });
  for (const Bytes& more : std::span(samples).subspan(1)) {
    samples[0] += more;
  }
  const Bytes splitters =
      job.cluster().combine(std::move(samples[0]), append_later, [&](Bytes& all) {
        BatchBuffer keys;
        for (WireReader in(all); !in.done();) {
          keys.append(in.get_batch());
        }
        const Batch rows = keys.view();
        const RowList order = rows.rows() != 0 ? sort_rows(rows, leading_keys(1)) : RowList();
        RowList chosen;
        for (std::size_t range = 1; range < ranges && !order.empty(); ++range) {
          chosen.push_back(order[range * order.size() / ranges]);
        }
        all.clear();
        put_batch(all, take(rows, chosen));
      });
  return WireReader(splitters).get_batch();
}

Dealer by_range(const Batch& splitters) {
  return [splitters, numbers = all_rows(splitters.rows())](const Batch& rows, std::size_t) {
    RowList ranges(rows.rows());
    for (std::size_t row = 0; row < ranges.size(); ++row) {
      const auto after = std::ranges::partition_point(numbers, [&](std::uint32_t splitter) {
        return compare_values(splitters[0], splitter, rows[0], row) <= 0;
      });
      ranges[row] = static_cast<std::uint32_t>(after - numbers.begin());
    }
    return ranges;
  };
}

// A range stays on one thread however large it is, and spills.
void pipe_ranges(Job& job, const Plan& plan, const Pipe& step, Consumer& next) {
  const std::size_t width = plan.input().schema().size();
  HeldSide held(job, plan.input(), std::vector(width, true));
  job.recorder().start_phase("deal keys");
  PartitionRounds rounds(job, step.ranges != 0 ? step.ranges : count_ranges(held.rows()));
  Partitions partitions(job.workspace(), job.cluster(), job.team(),
                        by_range(choose_splitters(job, held, rounds.owners().size())),
                        rounds.owners());
  held.deal_to(partitions);
  job.recorder().start_phase("reduce");
  rounds.run(next, rounds.done(), [&](std::size_t range, const Task& task) {
    SortedReader reader(job.workspace(), partitions.store(), partitions.take(range), {{0}, {width}},
                        job.most_threads());
    if (Batch rows = reader.next(); rows.rows() != 0) {
      const std::unique_ptr<Conduit> conduit = open_conduit(job, step, next, task);
      for (; rows.rows() != 0; rows = reader.next()) {
        job.recorder().count_rows(rows.rows());
        conduit->write(columns_of(rows, 0, width));
      }
      conduit->close();
    }
  });
}

}  // namespace

// A stretch may give any number of rows, so they are stored for a consumer that would hold them.
void run_step(Job& job, const Plan& plan, const Pipe& step, Consumer& consumer) {
  const auto pipe_into = [&](Consumer& next) {
    if (step.stretch == Pipe::Stretch::KeyRange) {
      pipe_ranges(job, plan, step, next);
    } else {
      SplitPiper piper(job, step, next);
      execute(job, plan.input(), piper);
    }
  };
  if (!decided(job.checkpoint, "a pipe's order", consumer.holds_rounds())) {
    pipe_into(consumer);
    return;
  }
  const std::size_t width = plan.schema().size();
  push_in_order(job, {{width}}, plan.needs().limit, "write in order", width, consumer,
                [&](Consumer& stored) {
                  RowNumbers numbers(job.team().threads());
                  Step numberer(stored, [&](const Task& task, const Batch& batch) {
                    stored.consume(task, numbered(batch, plan.needs().columns, numbers, task));
                  });
                  pipe_into(numberer);
                });
}

}  // namespace quern::detail
