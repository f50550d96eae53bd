// Looks at a table, and changes nothing.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "cluster/deal.h"
#include "exec/engine.h"
#include "quern/table.h"
#include "table/commits/versions.h"
#include "table/definition.h"
#include "table/levels.h"

namespace quern {
namespace {

using namespace detail;

PartitionInfo info_of(const TableDefinition& definition, const Partition& partition) {
  PartitionInfo info{partition_name(definition, partition.key)};
  std::set<std::string> writers;
  std::set<std::pair<std::uint64_t, std::string>> layers;
  for (const Part& part : partition.parts) {
    info.rows += part.rows - part.deleted_rows;
    info.deleted_rows += part.deleted_rows;
    writers.insert(part.writer);
    layers.emplace(part.layer, part.writer);
    for (const StoredFile& file : part.files()) {
      ++info.files;
      info.bytes += file.bytes;
    }
  }
  info.imports = layers.size();
  info.writers.assign(writers.begin(), writers.end());
  return info;
}

// What is wrong with each file that fails, in order. Collective.
std::vector<std::string> check_files(Engine& engine, const TableFolder& folder,
                                     const std::vector<StoredFile>& files) {
  std::vector<std::string> faults =
      run_dealt(engine.cluster(), engine.team(), files.size(), [&](std::size_t i) -> Bytes {
        try {
          folder.verify(files[i]);
          return "";
        } catch (const Error& error) {
          return error.marked();
        }
      });
  std::erase(faults, "");
  return faults;
}

}  // namespace

std::optional<TableInfo> table_info(Context& context, const std::string& folder) {
  Manifest table;
  context.engine().together(
      [&] { table = share_newest(context.engine().cluster(), TableFolder(folder)); });
  if (table.version == 0) {
    return std::nullopt;
  }
  const TableDefinition& definition = table.definition;
  TableInfo info{table.version, definition.schema, options_of(definition), {}, {}};
  std::erase_if(info.schema, [](const Field& field) { return field.hidden; });
  for (const TableIndex& index : definition.indexes) {
    info.indexes.push_back(
        {names_of(definition.schema, index.on), names_of(definition.schema, index.with)});
  }
  for (const Partition& partition : table.partitions) {
    info.partitions.push_back(info_of(definition, partition));
  }
  for (const RetiredFile& file : table.retired) {
    info.retired_bytes += file.bytes;
  }
  return info;
}

void verify_table(Context& context, const std::string& folder) {
  context.engine().together([&] {
    const TableFolder place(folder);
    const Manifest table = share_newest(context.engine().cluster(), place);
    expect_table(table, place);
    std::vector<std::string> faults = check_files(context.engine(), place, table.files());
    for (std::size_t i = 0; i + 1 < faults.size(); ++i) {
      faults[i].erase(std::min(faults[i].find('\n'), faults[i].size()));  // One hint will do.
    }
    if (!faults.empty()) {
      throw Error(fmt::to_string(fmt::join(faults, "\n")));
    }
  });
}

}  // namespace quern
