#include "catalog/plot/panels.h"

#include <fmt/format.h>

#include <cmath>

#include "catalog/report.h"

namespace quern::catalog {

Chosen choose_symbols(const Dataset& result, std::size_t most, const std::string& merit,
                      const std::string& why) {
  const Dataset symbols =
      materialize(result.group_by("symbol").aggregate("count(*) as count, " + merit + " as merit"))
          .rows;
  const auto all = static_cast<std::size_t>(collect(symbols.aggregate("count(*)"))[0].ints()[0]);
  const Batch best = collect(symbols.order_by("merit desc, symbol").limit(most));
  Chosen chosen{result, {}};
  std::string condition = "false";
  for (std::size_t row = 0; row < best.rows(); ++row) {
    condition += best[0].is_null(row) ? " or symbol is null"
                                      : " or symbol = " + quote_text(best[0].text(row));
    chosen.longest = std::max(chosen.longest, static_cast<std::size_t>(best[1].ints()[row]));
  }
  if (all > most) {
    chosen.rows = result.where(condition);
    chosen.note = fmt::format("{} of {} symbols, those with the {} (choose with {})", most,
                              with_commas(all), why, setting("symbols"));
  }
  return chosen;
}

std::vector<Panel> panels_of(const Batch& rows) {
  constexpr std::size_t longest_title = 32;
  std::vector<Panel> panels;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    if (row == 0 || rows[0].text(row) != rows[0].text(row - 1)) {
      std::string_view symbol = rows[0].is_null(row) ? "(no symbol)" : rows[0].text(row);
      std::size_t length = std::min(symbol.size(), longest_title);
      while (length < symbol.size() && (symbol[length] & 0xC0) == 0x80) {
        ++length;
      }
      panels.push_back(
          {std::string(symbol.substr(0, length)) + (length < symbol.size() ? "..." : ""), row});
    }
    panels.back().end = row + 1;
  }
  return panels;
}

void add_to_note(std::string& note, const std::string& clause) {
  note += (note.empty() ? "" : "; ") + clause;
}

std::string number_at(const Column& column, std::size_t row) {
  if (column.is_null(row) ||
      (column.type() == Type::Float64 && !std::isfinite(column.floats()[row]))) {
    return "null";
  }
  return column.type() == Type::Float64 ? fmt::to_string(column.floats()[row])
                                        : fmt::to_string(column.ints()[row]);
}

}  // namespace quern::catalog
