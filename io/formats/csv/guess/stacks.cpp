#include "formats/csv/guess/stacks.h"

#include <algorithm>
#include <map>
#include <utility>

#include "columns/names.h"
#include "common/column_names.h"
#include "connector/splits.h"

namespace quern::detail {
namespace {

// A line's cells, less the one above the dates.
std::span<const std::string> cells_of(const HeadRow& line) {
  return std::span(line.values).subspan(1);
}

bool is_labelled_symbols(const HeadRow& line) {
  return is_named_like_symbol(line.values[0]) || equal_ignoring_case(line.values[0], "symbols");
}

bool names_prices(const HeadRow& line) {
  return std::ranges::any_of(cells_of(line), [](const std::string& name) {
    return ends_with_ignoring_case(name, "close") || equal_ignoring_case(name, "open");
  });
}

bool is_in_capitals(const HeadRow& line) {
  return std::ranges::none_of(cells_of(line), [](const std::string& name) {
    return name.empty() || std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  });
}

// Each of the texts once, with its number in the order of first appearance.
std::map<std::string_view, std::size_t> numbered(std::span<const std::string> texts) {
  std::map<std::string_view, std::size_t> numbers;
  for (const std::string& text : texts) {
    numbers.emplace(text, numbers.size());
  }
  return numbers;
}

// The dates' name has a line of its own, or else stands where a line's label may.
std::string name_of_dates(HeadRows header, const HeadRow& measures) {
  const std::string& name = header.size() > 2 ? header[2].values[0] : measures.values[0];
  return name.empty() || (header.size() == 2 && name == "Price") ? "Date" : name;
}

}  // namespace

bool stack_symbols(HeadRows header, Layout& layout) {
  if (header.size() < 2 || header[0].values.size() != header[1].values.size() ||
      header[0].values.size() < 2) {
    return false;
  }
  const auto are_symbols = [&](std::size_t line) {
    return (is_labelled_symbols(header[line]) && (line == 1 || names_prices(header[1]))) ||
           (is_in_capitals(header[line]) && names_prices(header[1 - line]));
  };
  const bool come_second = are_symbols(1) && !names_prices(header[1]);
  const HeadRow& symbols = header[come_second ? 1 : 0];
  const HeadRow& measures = header[come_second ? 0 : 1];
  const auto symbol_numbers = numbered(cells_of(symbols));
  const auto measure_numbers = numbered(cells_of(measures));
  // Names that differ say all that there is to know: the line below has units, or one symbol.
  if (come_second ? measure_numbers.size() == cells_of(measures).size() : !are_symbols(0)) {
    return false;
  }
  layout.fields = symbols.values.size();
  layout.names = {name_of_dates(header, measures), "Ticker"};
  layout.names.resize(2 + measure_numbers.size());
  bool is_complete = symbol_numbers.size() * measure_numbers.size() + 1 == layout.fields;
  layout.stacks.resize(is_complete ? symbol_numbers.size() : 0,
                       {{}, std::vector<std::uint32_t>(layout.names.size())});
  for (std::uint32_t field = 1; is_complete && field < layout.fields; ++field) {
    Stack& stack = layout.stacks[symbol_numbers.at(symbols.values[field])];
    const std::size_t name = 2 + measure_numbers.at(measures.values[field]);
    stack.symbol = symbols.values[field];
    layout.names[name] = measures.values[field];
    is_complete = std::exchange(stack.fields[name], field) == 0;
  }
  if (!is_complete) {
    throw InputError(
        symbols.begin,
        {0, "this line of the header has symbols, but not all have the same columns",
         "name each column with " + setting("names", "A,B,...") + ", and skip the header with " +
             setting("skip", std::to_string(layout.title_lines + header.size()))});
  }
  return true;
}

}  // namespace quern::detail
