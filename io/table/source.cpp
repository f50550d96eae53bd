#include "table/source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "api/recipe.h"
#include "columns/dictionary.h"
#include "exec/engine.h"
#include "shuffle/sort.h"
#include "table/commits/manifest_text.h"
#include "table/definition.h"
#include "table/splits.h"

namespace quern::detail {
namespace {

// The greatest sum of `weight` over parts that share a value of `column`. Any may hold a null.
std::uint64_t deepest_overlap(const Snapshot& table, std::size_t column,
                              const std::function<std::uint64_t(const Part&)>& weight) {
  const std::size_t count = table.parts.size();
  const std::array<Batch, 2> sides = {pick_columns(table.bounds.least, {column}),
                                      pick_columns(table.bounds.greatest, {column})};
  std::uint64_t depth = 0;
  std::uint64_t deepest = 0;
  for (const std::uint32_t end : sort_rows(concat(sides), leading_keys(1))) {
    const std::uint64_t own = weight(*table.parts[end % count].part);
    depth = end < count ? depth + own : depth - own;
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

class TableSource final : public CuttingSource {
 public:
  TableSource(Engine& engine, std::shared_ptr<const Snapshot> table, bool is_for_upkeep)
      : engine_(engine),
        table_(std::move(table)),
        definition_(table_->definition()),
        is_for_upkeep_(is_for_upkeep) {
    for (const Snapshot::Entry& entry : table_->parts) {
      rows_ += entry.part->rows;
    }
    const std::uint64_t chunk_rows = chunk_rows_of(definition_);
    if (!definition_.order.empty()) {
      whole_value_rows_ =
          std::min(rows_, deepest_overlap(*table_, definition_.order[0], [=](const Part& part) {
                     return part.longest_run + std::min(part.rows, 4 * chunk_rows);
                   }));
    }
  }

  Schema schema() const override {
    return is_for_upkeep_ ? table_->whole_schema : definition_.schema;
  }
  std::uint64_t size() const override { return rows_; }
  std::string describe() const override {
    return fmt::format("the table {}, version {}", printable(table_->folder.path()),
                       table_->manifest.version);
  }

  std::string fingerprint() const override {
    return fmt::format("{}, with the hash {:016x}\n", describe(),
                       hash_text(manifest_text(table_->manifest)));
  }

  bool reads(const std::string& path) const override {
    std::error_code ignored;
    const std::filesystem::path file = std::filesystem::weakly_canonical(path, ignored);
    const std::string folder =
        std::filesystem::weakly_canonical(table_->folder.path(), ignored).string();
    return file.string().starts_with(folder + "/");
  }

  SourceTraits traits() const override {
    SourceTraits traits{.rows = rows_};
    if (!definition_.order.empty()) {
      const std::uint64_t bytes =
          row_bytes(definition_.schema, std::vector<bool>(definition_.schema.size(), true));
      StoredOrder& order = traits.order.emplace(StoredOrder{
          definition_.order[0], table_->bounds, {}, whole_value_rows_, whole_value_rows_ * bytes});
      for (const Snapshot::Entry& entry : table_->parts) {
        order.rows.push_back(entry.part->rows);
      }
    }
    return traits;
  }

  std::unique_ptr<Splits> cut(const ScanRequest& request) override {
    constexpr std::uint64_t usual_rows = 1 << 16;
    auto parts = std::make_unique<OpenParts>(table_, request, engine_.settings().memory);
    Cluster alone;
    ChunkList list = list_chunks(engine_, *parts, request.is_alone ? alone : engine_.cluster());
    const std::uint64_t given = engine_.settings().split_size;
    const std::uint64_t bytes =
        given != 0 ? given : engine_.settings().memory / 64 / engine_.most_threads();
    const std::uint64_t rows =
        bytes / row_bytes(table_->whole_schema, parts->request().columns) + 1;
    return cut_splits(std::move(parts), std::move(list),
                      request.split_size != 0 ? request.split_size : std::min(rows, usual_rows));
  }

  std::string explain(const ScanRequest& request) const override {
    OpenParts parts(table_, request, engine_.settings().memory);
    Cluster alone;
    const ChunkList list = list_chunks(engine_, parts, alone);
    std::string text = explain_skipping(list);
    std::vector<std::size_t> columns;
    for (std::size_t column = 0;
         column < std::min(request.columns.size(), definition_.schema.size()); ++column) {
      columns.resize(columns.size() + (request.columns[column] ? 1 : 0), column);
    }
    if (!request.columns.empty()) {
      text += fmt::format("{} of {} columns{}{}\n", columns.size(), definition_.schema.size(),
                          columns.empty() ? "" : ": ", listed(columns));
    }
    for (std::size_t index = 0; index < list.index_uses.size(); ++index) {
      if (list.index_uses[index] != 0) {
        text += fmt::format("search {} files by the index on {}\n", list.index_uses[index],
                            listed(definition_.indexes[index].on));
      }
    }
    if (const auto merges = std::ranges::count(list.merges, true); merges != 0) {
      text += fmt::format("merge the imports of {} partitions in order\n", merges);
    }
    if (request.is_split_by_key) {
      text += fmt::format("merge the partitions by {}, and cut between its values\n",
                          listed({definition_.order[0]}));
    }
    return text;
  }

 private:
  std::string listed(const std::vector<std::size_t>& columns) const {
    return printable(fmt::to_string(fmt::join(names_of(definition_.schema, columns), ", ")));
  }

  std::string explain_skipping(const ChunkList& list) const {
    std::set<std::size_t> partitions;
    std::set<std::size_t> parts;
    for (const ChunkList::Chunk& chunk : list.chunks) {
      parts.insert(chunk.part);
      partitions.insert(table_->parts[chunk.part].partition);
    }
    std::uint64_t chunks = 0;
    for (const Snapshot::Entry& entry : table_->parts) {
      chunks += (entry.part->rows - 1) / chunk_rows_of(definition_) + 1;
    }
    return fmt::format("{} of {} partitions, {} of {} files, {} of {} chunks\n", partitions.size(),
                       table_->manifest.partitions.size(), parts.size(), table_->parts.size(),
                       list.chunks.size(), chunks);
  }

  Engine& engine_;
  std::shared_ptr<const Snapshot> table_;
  const TableDefinition& definition_;
  bool is_for_upkeep_;
  std::uint64_t rows_ = 0;
  /// The most rows of a split that holds whole values of the first sort column.
  std::uint64_t whole_value_rows_ = 0;
};

}  // namespace

std::shared_ptr<Source> table_source(Engine& engine, const TableFolder& folder, Manifest manifest,
                                     bool is_for_upkeep) {
  return std::make_shared<TableSource>(
      engine, std::make_shared<const Snapshot>(folder, std::move(manifest)), is_for_upkeep);
}

Dataset table_rows(Engine& engine, const TableFolder& folder, Manifest manifest,
                   bool is_for_upkeep) {
  return Dataset(std::make_shared<const Recipe>(
      engine, table_source(engine, folder, std::move(manifest), is_for_upkeep)));
}

}  // namespace quern::detail
