#include "table/parts/open_part.h"

#include <algorithm>

#include "expr/loops.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

// The chunks whose bounds allow a row that passes. `held` are the file's columns.
RowList passing_chunks(PartFile& file, const ScanRequest& request, std::vector<bool> held) {
  const std::vector<ColumnPtr>& range = request.range.least.columns();
  for (std::size_t column = 0; column < held.size(); ++column) {
    held[column] = held[column] && (is_bounded(request.conditions, column) ||
                                    (column < range.size() && range[column]));
  }
  const Bounds bounds = file.bounds(held);
  const std::vector<bool> may = may_pass(request.conditions, bounds);
  RowList chunks = all_rows(file.chunks());
  std::erase_if(chunks, [&](std::uint32_t chunk) {
    return !may[chunk] || !overlap(request.range, 0, bounds, chunk);
  });
  return chunks;
}

// Drops the rows that a condition on the present columns rules out. One that fails on a row leaves
// it to the scan, which reports that.
Batch without_failing(Batch rows, const std::vector<ExprPtr>& conditions) {
  for (const ExprPtr& condition : conditions) {
    std::vector<bool> used(rows.columns().size());
    mark_columns(*condition, used);
    if (std::ranges::equal(used, rows.columns(), [](bool is_used, const ColumnPtr& column) {
          return !is_used || column;
        })) {
      Faults faults;
      const ColumnPtr passes = evaluate(*condition, rows, faults);
      RowList kept = all_rows(rows.rows());
      std::erase_if(kept, [&, values = passes->ints()](std::uint32_t row) {
        return values[row] == 0 && faults.empty();
      });
      rows = take(rows, kept);
    }
  }
  return rows;
}

}  // namespace

Snapshot::Snapshot(TableFolder place, Manifest version)
    : folder(std::move(place)),
      manifest(std::move(version)),
      whole_schema(definition().whole_schema()),
      bounds(manifest.part_bounds()) {
  for (std::size_t partition = 0; partition < manifest.partitions.size(); ++partition) {
    for (const Part& part : manifest.partitions[partition].parts) {
      parts.push_back({&part, partition});
    }
  }
}

const Schema& deletions_schema() {
  static const Schema schema = {{"deleted", Type::Bool}};
  return schema;
}

std::size_t chunk_rows_of(const TableDefinition& definition) {
  return definition.is_by_rows ? 512 : 16384;
}

OpenPart::OpenPart(const Snapshot& table, std::size_t number, const ScanRequest& request,
                   std::atomic<std::uint64_t>& bytes_read)
    : table_(table),
      number_(number),
      part_(*table.parts[number].part),
      request_(request),
      file_(table.folder, part_.file, part_.rows, table.whole_schema, bytes_read) {
  const TableDefinition& definition = table.definition();
  if (file_.chunk_rows() != chunk_rows_of(definition)) {
    throw Error("its chunks are not of the table's size")
        .at(printable(table.folder.path_of(part_.file.path)));
  }
  if (part_.deletions) {
    deletions_.emplace(table.folder, *part_.deletions, part_.rows, deletions_schema(), bytes_read);
  }
  std::vector<bool> held(definition.schema.size(), true);
  held.resize(definition.width());
  chunks_ = passing_chunks(file_, request, held);
  for (std::size_t index = 0; index < definition.indexes.size() && !index_ && !chunks_.empty();
       ++index) {
    if (is_bounded(request.conditions, definition.indexes[index].on[0])) {
      search_index(index, bytes_read);
    }
  }
}

// Reading a row through an index costs several times as much as in a scan.
void OpenPart::search_index(std::size_t index, std::atomic<std::uint64_t>& bytes_read) {
  constexpr std::size_t least_saving = 8;
  const TableDefinition& definition = table_.definition();
  const std::vector<bool> held = definition.columns_of(definition.indexes[index]);
  PartFile file(table_.folder, part_.indexes[index], part_.rows, table_.whole_schema, bytes_read);
  const RowList chunks = passing_chunks(file, request_, held);
  if (chunks.size() > 2 &&
      chunks.size() * file.chunk_rows() * least_saving > chunks_.size() * file_.chunk_rows()) {
    return;
  }
  BatchBuffer found;
  for (const std::uint32_t chunk : chunks) {
    const RowList rows = all_rows(file.rows_in(chunk));
    PartFile::Inflated inflated;
    Batch some(rows.size());
    for (std::size_t column = 0; column < held.size(); ++column) {
      const bool is_wanted =
          held[column] && (request_.columns[column] || column == definition.row_column());
      some.add(is_wanted ? share(file.read(column, chunk, rows, inflated)) : nullptr);
    }
    found.append(without_failing(some, request_.conditions));
  }
  index_ = index;
  found_ = chunks.empty() ? Batch() : sorted(found.view(), {{definition.row_column()}});
  std::erase_if(chunks_, [&](std::uint32_t chunk) {
    return found_from(chunk).size() == found_from(chunk + 1).size();
  });
}

// The numbers of the found rows from the start of a chunk on.
std::span<const std::int64_t> OpenPart::found_from(std::size_t chunk) const {
  if (found_.rows() == 0) {
    return {};
  }
  const std::span<const std::int64_t> numbers = found_[table_.definition().row_column()].ints();
  return {std::ranges::lower_bound(numbers, static_cast<std::int64_t>(chunk * file_.chunk_rows())),
          numbers.end()};
}

std::optional<Column> OpenPart::constant(std::size_t column, std::size_t rows) {
  const TableDefinition& definition = table_.definition();
  if (column >= definition.level_column(0)) {
    const Batch& key = table_.manifest.partitions[table_.parts[number_].partition].key;
    return repeat(key[column - definition.level_column(0)], 0, rows);
  }
  if (column == definition.import_column() && !file_.has(column)) {
    return tabulate(Type::Int64, rows, [&](std::size_t) { return part_.layer; });
  }
  return std::nullopt;
}

Batch OpenPart::keys(PartFile::End end) {
  std::vector<ColumnPtr> columns(table_.definition().width());
  for (const SortKey& key : table_.definition().row_order()) {
    std::optional<Column> same = constant(key.column, chunks_.size());
    columns[key.column] =
        share(same ? std::move(*same) : take(file_.ends(key.column, end), chunks_));
  }
  return Batch(chunks_.size(), std::move(columns));
}

RowList OpenPart::rows_in(std::size_t chunk) {
  RowList rows = all_rows(index_ ? 0 : file_.rows_in(chunk));
  const std::span<const std::int64_t> found = found_from(chunk);
  for (const std::int64_t number : found.first(found.size() - found_from(chunk + 1).size())) {
    rows.push_back(
        static_cast<std::uint32_t>(static_cast<std::size_t>(number) % file_.chunk_rows()));
  }
  if (deletions_) {
    PartFile::Inflated inflated;
    const Column deleted = deletions_->read(0, chunk, all_rows(file_.rows_in(chunk)), inflated);
    std::erase_if(
        rows, [is_deleted = deleted.ints()](std::uint32_t row) { return is_deleted[row] != 0; });
  }
  return rows;
}

Column OpenPart::read(std::size_t column, std::size_t chunk, RowSpan rows,
                      PartFile::Inflated& inflated) {
  const std::size_t first = chunk * file_.chunk_rows();
  if (column == table_.definition().row_column()) {
    return tabulate(Type::Int64, rows.size(),
                    [&](std::size_t i) { return number_ << 32 | (first + rows[i]); });
  }
  if (std::optional<Column> same = constant(column, rows.size())) {
    return std::move(*same);
  }
  if (found_.rows() == 0 || !found_.columns()[column]) {
    return file_.read(column, chunk, rows, inflated);
  }
  const std::span<const std::int64_t> numbers = found_[table_.definition().row_column()].ints();
  RowList places(rows.size());
  std::ranges::transform(rows, places.begin(), [&](std::uint32_t row) {
    return static_cast<std::uint32_t>(
        std::ranges::lower_bound(numbers, static_cast<std::int64_t>(first + row)) -
        numbers.begin());
  });
  return take(found_[column], places);
}

// The library takes about 1 MiB for each open file, and they get an eighth of the memory.
OpenParts::OpenParts(std::shared_ptr<const Snapshot> table, ScanRequest request,
                     std::uint64_t memory)
    : table_(std::move(table)),
      request_(std::move(request)),
      most_open_(std::clamp<std::uint64_t>(memory / 8 >> 20, 4, 64)) {
  request_.columns.resize(table_->definition().width());
  mark_columns(request_.conditions, request_.columns);
}

// Two threads may open a part at once, which costs less than waiting for each other.
std::shared_ptr<OpenPart> OpenParts::open(std::size_t number) {
  std::unique_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(recent_, [number](const auto& entry) { return entry.first == number; });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    return found->second;
  }
  lock.unlock();
  auto part = std::make_shared<OpenPart>(*table_, number, request_, bytes_read_);
  lock.lock();
  recent_.emplace_front(number, part);
  if (recent_.size() > most_open_) {
    recent_.pop_back();
  }
  return part;
}

}  // namespace quern::detail
