// Rows that outlive their job, as a Source.

#include <algorithm>
#include <set>

#include "api/run.h"
#include "columns/offsets.h"
#include "exec/keep.h"

namespace quern {
namespace detail {
namespace {

class KeptSplits final : public Splits {
 public:
  explicit KeptSplits(const KeptRows& kept) : kept_(kept) {
    own_shape() = {.count = kept.all.size(), .per_thread = 8, .is_pinned = true};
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
  /// The sources of a plan, with those of earlier jobs in the place of their kept rows. So a chain
  /// of jobs holds on to nothing but the last one's.
  static std::vector<std::shared_ptr<Source>> first_sources(const Recipe& recipe) {
    std::set<std::shared_ptr<Source>> all;
    for (const std::shared_ptr<Source>& source : recipe.sources()) {
      if (const auto* kept = dynamic_cast<const KeptSource*>(source.get())) {
        all.insert(kept->spent_.begin(), kept->spent_.end());
      } else {
        all.insert(source);
      }
    }
    return {all.begin(), all.end()};
  }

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
  const bool has_offsets = std::ranges::any_of(recipe.plan().schema(), detail::is_offsets);
  Summary summary = run_job(
      has_offsets ? detail::visible_and_offsets(dataset) : detail::visible(dataset), keeper);
  return {Dataset(std::make_shared<const detail::Recipe>(
              recipe.engine(), std::make_shared<detail::KeptSource>(
                                   keeper.kept(), detail::KeptSource::first_sources(recipe)))),
          std::move(summary)};
}

}  // namespace quern
