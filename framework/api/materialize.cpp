// Each rank keeps the splits that it made, and later reads them again.

#include <algorithm>
#include <map>
#include <mutex>

#include "api/run.h"
#include "plan/build.h"
#include "shuffle/block_store.h"

namespace quern {
namespace detail {
namespace {

struct KeptRows {
  struct Entry {
    std::uint64_t split;  // as it was numbered when it was made
    std::uint64_t rank;
    std::uint64_t rows;
  };

  KeptRows(Workspace& workspace, Schema columns) : schema(std::move(columns)), store(workspace) {}

  Schema schema;
  BlockStore store;
  std::map<std::uint64_t, std::pair<std::uint64_t, std::vector<Block>>>
      own;                 // rows and blocks, by split
  std::vector<Entry> all;  // of all ranks, in order
};

class Keeper final : public BatchSink {
 public:
  explicit Keeper(Engine& engine) : engine_(engine) {}

  const std::shared_ptr<KeptRows>& kept() const { return kept_; }

  Intake prepare(const Schema& schema, const Saving& /*saving*/) override {
    kept_ = std::make_shared<KeptRows>(engine_.workspace(), schema);
    return {};
  }

  void consume(const Task& task, const Batch& batch) override {
    Block block = kept_->store.put(batch);
    const std::scoped_lock lock(mutex_);
    auto& [rows, blocks] = kept_->own[task.split];
    rows += batch.rows();
    blocks.push_back(std::move(block));
  }

  // So that the splits are small enough for any later job.
  bool holds_rounds() const override { return true; }

  void flush() override {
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

 private:
  Engine& engine_;
  std::mutex mutex_;
  std::shared_ptr<KeptRows> kept_;
};

class KeptSplits final : public Splits {
 public:
  explicit KeptSplits(const KeptRows& kept) : kept_(kept) {
    own_shape() = {.count = kept.all.size(), .per_thread = 8};
  }

  std::size_t owner(std::uint64_t split, std::size_t /*ranks*/) const override {
    return kept_.all[split].rank;
  }

  std::uint64_t read(std::uint64_t split, LazyScan& scan) const override {
    for (const Block& block : kept_.own.at(kept_.all[split].split).second) {
      const Batch rows = kept_.store.get(block);
      scan.emit_unplaced(ReadyRows(rows));
    }
    return 0;
  }

 private:
  const KeptRows& kept_;
};

class KeptSource final : public CuttingSource {
 public:
  /// `spent` are never read again, but still keep an output from replacing their files.
  KeptSource(std::shared_ptr<const KeptRows> kept, std::vector<std::shared_ptr<Source>> spent)
      : kept_(std::move(kept)), spent_(std::move(spent)) {
    for (const KeptRows::Entry& entry : kept_->all) {
      rows_ += entry.rows;
    }
  }

  Schema schema() const override { return kept_->schema; }
  std::uint64_t size() const override { return rows_; }
  std::string describe() const override { return "rows that were kept"; }
  bool reads(const std::string& path) const override {
    return std::ranges::any_of(spent_, [&](const auto& source) { return source->reads(path); });
  }

  SourceTraits traits() const override { return {.rows = rows_}; }
  std::unique_ptr<Splits> cut(const ScanRequest& /*request*/) override {
    return std::make_unique<KeptSplits>(*kept_);
  }

 private:
  std::shared_ptr<const KeptRows> kept_;
  std::vector<std::shared_ptr<Source>> spent_;
  std::uint64_t rows_ = 0;
};

}  // namespace
}  // namespace detail

Materialized materialize(const Dataset& dataset) {
  const detail::Recipe& recipe = *dataset.recipe();
  detail::Keeper keeper(recipe.engine());
  Summary summary = run_job(detail::visible(dataset), keeper);
  return {
      Dataset(std::make_shared<const detail::Recipe>(
          recipe.engine(), std::make_shared<detail::KeptSource>(keeper.kept(), recipe.sources()))),
      std::move(summary)};
}

}  // namespace quern
