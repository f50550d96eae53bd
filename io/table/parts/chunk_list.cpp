#include "table/parts/chunk_list.h"

#include <algorithm>

#include "cluster/deal.h"
#include "exec/engine.h"
#include "table/partition_filter.h"

namespace quern::detail {
namespace {

// By the manifest alone.
RowList passing_parts(Engine& engine, const Snapshot& table, const ScanRequest& request) {
  const std::vector<bool> may = may_pass(request.conditions, table.bounds);
  const std::vector<bool> may_key = may_pass_keys(engine, table.manifest, request.conditions);
  RowList parts = all_rows(table.parts.size());
  std::erase_if(parts, [&](std::uint32_t part) {
    return !may[part] || !may_key[table.parts[part].partition] ||
           !overlap(request.range, 0, table.bounds, part);
  });
  return parts;
}

std::vector<bool> partitions_to_merge(const Snapshot& table, const RowList& parts,
                                      bool needs_order) {
  std::vector<bool> merges(table.manifest.partitions.size());
  for (std::size_t i = 1; needs_order && i < parts.size(); ++i) {
    const Snapshot::Entry& before = table.parts[parts[i - 1]];
    const Snapshot::Entry& entry = table.parts[parts[i]];
    if (before.partition == entry.partition && !before.part->shares_layer(*entry.part)) {
      merges[entry.partition] = true;
    }
  }
  return merges;
}

bool can_skip_chunks(const ScanRequest& request) {
  bool can = request.range.least.rows() != 0;
  for (std::size_t column = 0; column < request.columns.size(); ++column) {
    can = can || is_bounded(request.conditions, column);
  }
  return can;
}

Bytes survey(OpenPart& part, bool needs_keys) {
  Bytes bytes;
  put(bytes, part.index());
  put(bytes, part.chunks().size());
  for (const std::uint32_t chunk : part.chunks()) {
    put(bytes, chunk);
  }
  if (needs_keys) {
    put_batch(bytes, part.keys(PartFile::End::First));
    put_batch(bytes, part.keys(PartFile::End::Last));
  }
  return bytes;
}

}  // namespace

ChunkList list_chunks(Engine& engine, OpenParts& parts, Cluster& cluster) {
  const Snapshot& table = parts.table();
  const RowList passing = passing_parts(engine, table, parts.request());
  ChunkList list{{},
                 {},
                 {},
                 partitions_to_merge(table, passing, parts.request().needs_order),
                 std::vector<std::uint64_t>(table.definition().indexes.size())};
  const bool can_skip = can_skip_chunks(parts.request());
  const auto needs_keys = [&](std::size_t part) {
    return parts.request().is_split_by_key || list.merges[table.parts[part].partition];
  };

  const std::vector<Bytes> surveys =
      run_dealt(cluster, engine.team(), passing.size(), [&](std::size_t i) {
        return can_skip || needs_keys(passing[i])
                   ? survey(*parts.open(passing[i]), needs_keys(passing[i]))
                   : Bytes();
      });

  const std::size_t chunk_rows = chunk_rows_of(table.definition());
  BatchBuffer first;
  BatchBuffer last;
  for (std::size_t i = 0; const std::uint32_t part : passing) {
    WireReader in(surveys[i++]);
    const std::uint64_t rows = table.parts[part].part->rows;
    RowList chunks = all_rows((rows + chunk_rows - 1) / chunk_rows);
    if (!in.done()) {
      if (const auto index = in.get<std::optional<std::size_t>>()) {
        ++list.index_uses[*index];
      }
      chunks.resize(in.get<std::size_t>());
      std::ranges::generate(chunks, [&] { return in.get<std::uint32_t>(); });
    }
    auto keys = static_cast<std::uint32_t>(first.view().rows());
    for (const std::uint32_t chunk : chunks) {
      list.chunks.push_back(
          {part, chunk, static_cast<std::uint32_t>(std::min(chunk_rows, rows - chunk * chunk_rows)),
           keys++});
    }
    if (needs_keys(part)) {
      first.append(in.get_batch());
      last.append(in.get_batch());
    }
  }
  list.first = first.view();
  list.last = last.view();
  return list;
}

}  // namespace quern::detail
