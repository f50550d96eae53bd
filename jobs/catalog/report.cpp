#include "catalog/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "quern/error.h"

namespace quern::catalog {

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < units.size(); ++unit) {
    value /= 1024;
  }
  return fmt::format("{:.{}f} {}", value, unit == 0 ? 0 : 1, units[unit]);
}

std::string with_commas(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) {
    digits.insert(end - 3, ",");
  }
  return digits;
}

std::string roles_line(const stocks::Roles& roles) {
  std::vector<std::string> parts;
  for (const auto& [role, expression] : roles) {
    parts.push_back(fmt::format("{} = {}", stocks::role_name(role), expression));
  }
  return printable(fmt::format("roles: {}", fmt::join(parts, ", ")));
}

std::string losses_text(const Summary& summary) {
  std::string line;
  for (const auto& [reason, rows] : summary.left_out) {
    line += fmt::format(", left out {} ({})", with_commas(rows), reason);
  }
  for (const auto& [column, values] : summary.replaced) {
    line +=
        fmt::format(", replaced {} in {}", counted(values, "unreadable value"), in_quotes(column));
  }
  if (summary.rows_unmatched != 0) {
    line += fmt::format(", found no match for {}", with_commas(summary.rows_unmatched));
  }
  return line.erase(0, 2);
}

std::string summary_line(const Summary& summary, const std::string& output) {
  const std::string losses = losses_text(summary);
  return fmt::format("read {} ({}{}{}), {}{}wrote {}{} in {:.2f} s",
                     counted(summary.rows_read, "row"), size_text(summary.bytes_read),
                     summary.inputs.empty() ? "" : "; ", fmt::join(summary.inputs, "; "), losses,
                     losses.empty() ? "" : ", ", counted(summary.rows_written, "row"),
                     output == "-" ? "" : " to " + output, summary.seconds);
}

std::string totals_line(const TableInfo& table) {
  PartitionInfo all;
  for (const PartitionInfo& partition : table.partitions) {
    all.rows += partition.rows;
    all.files += partition.files;
    all.bytes += partition.bytes;
  }
  return fmt::format("{} in {} and {}, {}", counted(all.rows, "row"),
                     counted(table.partitions.size(), "partition"), counted(all.files, "file"),
                     size_text(all.bytes));
}

std::string stats_table(const Summary& summary, const Context& context) {
  constexpr std::string_view row = "{:<16} {:>8} {:>14} {:>10} {:>10} {:>10} {:>11} {:>9} {:>10}\n";
  std::string table =
      fmt::format("{}, {} and a memory limit of {} on rank 0, {} kernels\n",
                  counted(context.ranks(), "rank"), counted(context.settings().threads, "thread"),
                  size_text(context.settings().memory), summary.kernels);
  table += fmt::format(row, "phase", "seconds", "rows", "read", "sent", "spilled", "peak memory",
                       "imbalance", "messages");
  for (const Phase& phase : summary.phases) {
    table +=
        fmt::format(row, phase.name, fmt::format("{:.3f}", phase.seconds), with_commas(phase.rows),
                    size_text(phase.bytes_read), size_text(phase.bytes_sent),
                    size_text(phase.bytes_spilled), size_text(phase.peak_memory),
                    fmt::format("{:.2f}", phase.imbalance), with_commas(phase.messages));
  }
  return table;
}

}  // namespace quern::catalog
