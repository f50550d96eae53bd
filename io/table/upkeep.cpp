// The changes to a table that bring no rows.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cluster/deal.h"
#include "exec/engine.h"
#include "quern/table.h"
#include "table/definition.h"
#include "table/deletions.h"
#include "table/levels.h"
#include "table/parts/drafts.h"
#include "table/parts/open_part.h"
#include "table/parts/part_writer.h"
#include "table/source.h"

namespace quern {
namespace {

using namespace detail;

void expect_whole_partitions(const Manifest& table, const Deletions& deletions) {
  for (const Partition& partition : table.partitions) {
    std::uint64_t rows = 0;
    std::uint64_t going = 0;
    for (const Part& part : partition.parts) {
      rows += part.rows - part.deleted_rows;
      going +=
          deletions.counts().contains(part.file.path) ? deletions.counts().at(part.file.path) : 0;
    }
    if (going != 0 && going != rows) {
      throw Error(
          fmt::format("the condition holds for only {} of the {} rows of {}, so nothing is dropped",
                      going, rows, partition_phrase(table.definition, partition.key)),
          "to remove just those rows, use " + operation("delete_rows"));
    }
  }
}

std::uint64_t remove_rows(Context& context, const std::string& folder, const std::string& condition,
                          bool is_by_partition) {
  check_syntax(condition);
  std::uint64_t rows = 0;
  Transaction::run(context.engine(), folder, {}, [&](Transaction& transaction) {
    const Manifest& table = transaction.base();
    table_rows(context.engine(), transaction.folder(), table, false)
        .where(condition);  // A mistake lists only the table's own columns.
    Deletions deletions(transaction, table,
                        table_rows(context.engine(), transaction.folder(), table, true)
                            .where(condition)
                            .select("\"#row\""));
    if (is_by_partition) {
      expect_whole_partitions(table, deletions);
    }
    deletions.apply();
    for (const auto& [path, count] : deletions.counts()) {
      rows += count;
    }
  });
  return rows;
}

// Whether a writer's rows in a partition have changes to fold in, files that lack a seal, or far
// too many files.
bool is_scattered(const Partition& partition, const std::string& writer, std::uint64_t file_rows) {
  std::set<std::uint64_t> layers;
  std::uint64_t files = 0;
  std::uint64_t rows = 0;
  bool needs_rewriting = false;
  for (const Part& part : partition.parts) {
    if (part.writer == writer) {
      layers.insert(part.layer);
      ++files;
      rows += part.rows;
      needs_rewriting = needs_rewriting || part.deletions || !part.file.seal;
    }
  }
  return needs_rewriting || layers.size() > 1 || files > 3 * (rows / file_rows + 1);
}

void compact(Transaction& transaction, const std::string& writer) {
  Engine& engine = transaction.engine();
  const Manifest& base = transaction.base();
  std::set<std::string> paths;
  for (const Partition& partition : base.partitions) {
    const bool is_due = is_scattered(partition, writer, rows_per_file(engine, base.definition));
    for (const Part& part : partition.parts) {
      if (is_due && part.writer == writer) {
        paths.insert(part.file.path);
      }
    }
  }
  if (paths.empty()) {
    return;
  }
  Manifest scattered = base;
  scattered.remove_parts(
      [&](const Partition&, const Part& part) { return !paths.contains(part.file.path); });
  transaction.next().remove_parts(
      [&](const Partition&, const Part& part) { return paths.contains(part.file.path); });
  const Dataset rows = table_rows(engine, transaction.folder(), std::move(scattered), true);
  write_layer(transaction, rows, {writer, !base.definition.is_unique});
}

// Returns the files of the index for all parts, in order. Collective.
std::vector<Bytes> build_index(Transaction& transaction, const TableIndex& index) {
  Engine& engine = transaction.engine();

  const Snapshot table(transaction.folder(), transaction.base());
  std::vector<bool> wanted = table.definition().columns_of(index);
  wanted[table.definition().row_column()] = false;
  std::atomic<std::uint64_t> bytes_read = 0;
  return run_dealt(engine.cluster(), engine.team(), table.parts.size(), [&](std::size_t i) {
    const auto [part, partition] = table.parts[i];
    const Batch rows =
        PartFile(table.folder, part->file, part->rows, table.whole_schema, bytes_read)
            .read_all(wanted);
    Bytes file;
    put_file(file, write_index(transaction, table.manifest.partitions[partition].key, rows, index));
    return file;
  });
}

}  // namespace

void create_table(Context& context, const std::string& folder, const Schema& schema,
                  const TableOptions& options) {
  check_table_options(options);
  Transaction::run(context.engine(), folder, {.may_create = true}, [&](Transaction& transaction) {
    if (transaction.base().version != 0) {
      throw Error("there is a table here already").at(printable(folder));
    }
    transaction.next().definition = define_table(context.engine(), schema, options);
  });
}

void index_table(Context& context, const std::string& folder, const IndexOptions& options) {
  if (options.on.empty()) {
    throw Error::usage("an index needs " + setting("on"),
                       "name the columns to search by, as in " + setting("on", "symbol"));
  }
  Transaction::run(context.engine(), folder, {}, [&](Transaction& transaction) {
    TableDefinition& definition = transaction.next().definition;
    const TableIndex index{columns_named(definition.schema, options.on, "on"),
                           columns_named(definition.schema, options.with, "with")};
    const auto place =
        static_cast<std::size_t>(std::ranges::find(definition.indexes, index.on, &TableIndex::on) -
                                 definition.indexes.begin());
    definition.indexes.resize(std::max(definition.indexes.size(), place + 1));
    definition.indexes[place] = index;
    const std::vector<Bytes> files = build_index(transaction, index);
    for (auto file = files.begin(); Part * part : transaction.next().parts()) {
      part->indexes.resize(definition.indexes.size());
      WireReader in(*file++);
      part->indexes[place] = get_file(in);
    }
  });
}

void remove_index(Context& context, const std::string& folder, const std::vector<std::string>& on) {
  Transaction::run(context.engine(), folder, {}, [&](Transaction& transaction) {
    TableDefinition& definition = transaction.next().definition;
    const auto index = std::ranges::find(
        definition.indexes, columns_named(definition.schema, on, "on"), &TableIndex::on);
    if (index == definition.indexes.end()) {
      throw Error("there is no index on the columns of " + setting("on"),
                  operation("table_info") + " lists the indexes")
          .at(printable(folder));
    }
    for (Part* part : transaction.next().parts()) {
      part->indexes.erase(part->indexes.begin() + (index - definition.indexes.begin()));
    }
    definition.indexes.erase(index);
  });
}

std::uint64_t delete_rows(Context& context, const std::string& folder,
                          const std::string& condition) {
  return remove_rows(context, folder, condition, false);
}

std::uint64_t drop_partitions(Context& context, const std::string& folder,
                              const std::string& condition) {
  return remove_rows(context, folder, condition, true);
}

// A file holds the rows of one writer, so that a writer can replace its own.
void compact_table(Context& context, const std::string& folder, const CompactOptions& options) {
  Transaction::run(context.engine(), folder, {.keep = options.keep}, [&](Transaction& transaction) {
    std::set<std::string> writers;
    for (const Part* part : transaction.next().parts()) {
      writers.insert(part->writer);
    }
    for (const std::string& writer : writers) {
      compact(transaction, writer);
    }
  });
}

}  // namespace quern
