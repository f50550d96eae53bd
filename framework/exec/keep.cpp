#include "exec/keep.h"

#include <algorithm>
#include <array>
#include <utility>

#include "exec/execute.h"
#include "exec/rounds.h"

namespace quern::detail {

void Keeper::consume(const Task& task, const Batch& batch) {
  add(task.split, batch.rows(), kept_->store.put(batch));
}

void Keeper::add(std::uint64_t split, std::uint64_t rows, Block block) {
  const std::scoped_lock lock(mutex_);
  auto& [all_rows, blocks] = kept_->own[split];
  all_rows += rows;
  blocks.push_back(std::move(block));
}

// A piece is a split. Those of later rounds have higher numbers.
void Keeper::keep_in(Job& job, Ledger& ledger) {
  ledger.restore([this](const SavedBlocks& saved, std::size_t) {
    WireReader in(saved.bytes);
    const auto split = in.get<std::uint64_t>();
    for (auto rows = in.get<std::uint64_t>(); !in.done();) {
      add(split, std::exchange(rows, 0), kept_->store.adopt(saved, in));
    }
  });
  ledger.on_save([this, &job, &ledger, saved = kept_->own.size()]() mutable {
    std::vector<std::uint64_t> fresh;
    for (auto each = kept_->own.rbegin(); saved < kept_->own.size(); ++saved, ++each) {
      fresh.push_back(each->first);
    }
    job.team().for_each(fresh.size(), [&](std::size_t i, std::size_t) {
      const auto& [rows, blocks] = kept_->own.at(fresh[i]);
      Bytes piece;
      put(piece, std::array{fresh[i], rows});
      for (const Block& block : blocks) {
        kept_->store.save(block, piece);
      }
      ledger.put(piece, 0);
    });
  });
}

void Keeper::flush() {
  Bytes own;
  for (const auto& [split, content] : kept_->own) {
    put(own, KeptRows::Entry{split, engine_.cluster().rank(), content.first});
  }
  for (const Bytes& theirs : engine_.cluster().all_gather(own)) {
    for (WireReader in(theirs); !in.done();) {
      kept_->all.push_back(in.get<KeptRows::Entry>());
    }
  }
  std::ranges::sort(kept_->all, {}, &KeptRows::Entry::split);
}

const KeptRows& keep_rows(Job& job, const Plan& plan) {
  std::shared_ptr<const KeptRows>& kept = job.kept[plan.as<Keep>()->token.get()];
  if (!kept) {
    Keeper keeper(job.engine());
    keeper.prepare(plan.schema(), {});
    Step trimmed(keeper, [&](const Task& task, const Batch& batch) {
      keeper.consume(task, keep_columns(batch, plan.input().needs().columns));
    });
    // Whichever step needs a shared one first makes it.
    const auto token = std::ranges::find(job.keep_tokens, plan.as<Keep>()->token.get());
    Ledger ledger(job.checkpoint, "kept rows",
                  token == job.keep_tokens.end()
                      ? ""
                      : "kept " + std::to_string(token - job.keep_tokens.begin()));
    keeper.keep_in(job, ledger);
    ledger.once([&] { execute(job, plan.input(), trimmed); });
    keeper.flush();
    kept = keeper.kept();
  }
  return *kept;
}

void run_step(Job& job, const Plan& plan, const Keep& /*step*/, Consumer& consumer) {
  const KeptRows& kept = keep_rows(job, plan);
  job.recorder().start_phase("read held rows");
  const std::size_t per_round =
      job.workspace().slices * job.cluster().size() * (consumer.holds_rounds() ? 1 : 8);
  Ledger ledger(job.checkpoint, "reading kept rows");
  std::size_t next = ledger.mark().empty() ? 0 : WireReader(ledger.mark()).get<std::size_t>();
  while (next < kept.all.size()) {
    std::vector<std::uint64_t> own;
    const std::size_t first = std::exchange(next, std::min(next + per_round, kept.all.size()));
    for (std::size_t i = first; i < next; ++i) {
      if (kept.all[i].rank == job.cluster().rank()) {
        own.push_back(i);
      }
    }
    const auto push_split = [&](std::size_t, const Task& task) {
      for (const Block& block : kept.own.at(kept.all[task.split].split).second) {
        push(consumer, task, kept.store.get(block, plan.needs().columns));
      }
    };
    if (!run_round(
            job, consumer, own.size(), [&](std::size_t i) { return own[i]; }, push_split)) {
      return;
    }
    Bytes mark;
    put(mark, next);
    ledger.set_mark(std::move(mark));
    job.offer_save();
  }
}

}  // namespace quern::detail
