#include "cli/table_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "catalog/report.h"
#include "quern/error.h"

namespace quern::cli {
namespace {

using catalog::counted;
using catalog::size_text;
using catalog::with_commas;

std::string listed(const std::vector<std::string>& names) {
  return printable(fmt::to_string(fmt::join(names, ", ")));
}

std::string arrangement(const TableInfo& table) {
  std::string text = "columns:\n";
  for (const Field& field : table.schema) {
    text += fmt::format(
        "  {:<20} {}\n", printable(field.name),
        field.type == Type::Null ? "no type yet" : type_name(StoredType(field.type, field.bits)));
  }
  for (const std::string& level : table.options.partitions) {
    text += fmt::format("partition: {}\n", printable(level));
  }
  for (const auto& [title, columns] :
       {std::pair("sorted by", &table.options.sort_by), {"key", &table.options.key}}) {
    text += columns->empty() ? "" : fmt::format("{}: {}\n", title, listed(*columns));
  }
  for (const IndexOptions& index : table.indexes) {
    text += fmt::format("index: on {}{}{}\n", listed(index.on), index.with.empty() ? "" : " with ",
                        listed(index.with));
  }
  return text +
         (table.options.layout == TableLayout::Rows ? "layout: rows\n" : "layout: columns\n");
}

std::string partition_lines(const TableInfo& table) {
  constexpr std::string_view row = "{:>14} {:>10} {:>6} {:>8}  {:<10} {}\n";
  std::string text =
      table.partitions.empty()
          ? ""
          : "\n" + fmt::format(row, "rows", "size", "files", "imports", "writers", "partition");
  for (const PartitionInfo& partition : table.partitions) {
    text += fmt::format(row, with_commas(partition.rows), size_text(partition.bytes),
                        partition.files, partition.imports, listed(partition.writers),
                        partition.name.empty() ? "all rows" : partition.name);
  }
  return text;
}

std::string advice(const TableInfo& table) {
  constexpr std::uint64_t least_bytes = 100'000'000;
  constexpr std::uint64_t most_bytes = 1'000'000'000;
  constexpr std::string_view aim = "100 MB to 1 GB is best";
  std::string text;
  const auto count_where = [&](auto holds) {
    return static_cast<std::uint64_t>(std::ranges::count_if(table.partitions, holds));
  };
  if (const std::uint64_t small =
          count_where([](const PartitionInfo& p) { return p.bytes < least_bytes; });
      small > 1 && 2 * small > table.partitions.size()) {
    text += fmt::format("advice: {} are small, and {}; a coarser --partition makes fewer files\n",
                        counted(small, "partition"), aim);
  }
  if (const std::uint64_t large =
          count_where([](const PartitionInfo& p) { return p.bytes > most_bytes; });
      large != 0) {
    text += fmt::format("advice: {} over 1 GB, and {}; a finer --partition makes changes cheaper\n",
                        counted(large, "partition"), aim);
  }
  if (const std::uint64_t changed = count_where([](const PartitionInfo& p) {
        return p.deleted_rows != 0 || p.imports > p.writers.size();
      });
      changed != 0) {
    text += fmt::format("advice: quern table compact would fold in the changes to {}\n",
                        counted(changed, "partition"));
  }
  if (table.retired_bytes != 0) {
    text += fmt::format(
        "advice: {} are kept for readers of older versions; quern table compact --keep 0s frees "
        "them\n",
        size_text(table.retired_bytes));
  }
  return text.empty() ? "" : "\n" + text;
}

}  // namespace

std::string table_report(const std::string& folder, const TableInfo& table) {
  return fmt::format("{}, version {}: {}\n", printable(folder), table.version,
                     catalog::totals_line(table)) +
         arrangement(table) + partition_lines(table) + advice(table);
}

}  // namespace quern::cli
