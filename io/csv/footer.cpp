#include "csv/footer.h"

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "csv/block.h"
#include "csv/dialects.h"
#include "runtime/text_source.h"

namespace quern::detail {
namespace {

constexpr std::string_view filler = " \t,;|\r\n";

// Of the text from `begin`.
std::uint64_t last_lines_of(const Text& text, std::uint64_t begin, std::uint64_t count) {
  for (std::uint64_t window = 512;; window *= 8) {
    const std::uint64_t offset = text.size() - std::min(window, text.size() - begin);
    if (const auto found = last_lines(text.substr(offset, window), count)) {
      return offset + *found;
    }
    if (offset == begin) {
      return begin;
    }
  }
}

bool is_totals_label(std::string_view label) {
  constexpr auto words =
      std::to_array<std::string_view>({"total", "totals", "grand total", "sum", "average", "summe",
                                       "gesamt", "totaal", "totale", "合计", "总计", "合計"});
  label = trim_spaces(label.substr(0, label.find_first_of(":(")));
  return std::ranges::any_of(
      words, [label](std::string_view word) { return equal_ignoring_case(label, word); });
}

}  // namespace

std::optional<std::size_t> last_lines(std::string_view text, std::uint64_t count) {
  for (; count != 0; --count) {
    const std::size_t last = text.find_last_not_of(filler);
    const std::size_t line_end =
        last == std::string_view::npos ? last : text.find_last_of("\r\n", last);
    if (line_end == std::string_view::npos) {
      return std::nullopt;
    }
    text = text.substr(0, line_end + 1);
  }
  return text.size();
}

std::uint64_t footer_begin(const Text& text, const ReadOptions& options) {
  const std::uint64_t lines = options.skip_footer.value_or(0);
  return lines == 0 ? text.size() : last_lines_of(text, 0, lines);
}

void refuse_totals(const Text& text, std::uint64_t begin, const Layout& layout,
                   const ReadOptions& options) {
  constexpr std::size_t longest_row = 64 << 10;
  if (!is_guessed(options) || options.skip_footer || begin >= text.size()) {
    return;
  }
  const std::uint64_t last = last_lines_of(text, begin, 1);
  IndexedBlock block;
  block.load(text, last, std::min<std::uint64_t>(text.size() - last, longest_row), true,
             layout.dialect);
  const std::vector<std::string> values = block.values(block.line_at(0));
  const auto label = std::ranges::find_if_not(values, &std::string::empty);
  if (label == values.end() || !is_totals_label(*label) || values.size() < 2) {
    return;
  }
  // TOTAL and SUM are tickers too, but their rows have no gaps.
  const bool is_like_ticker =
      std::ranges::all_of(*label, [](char c) { return c >= 'A' && c <= 'Z'; });
  const auto columns = std::span(values).first(std::min(values.size(), layout.names.size()));
  if (!is_like_ticker || std::ranges::count(columns, "") != 0) {
    throw InputError(
        last, {0, "the last row looks like totals: " + in_quotes(block.raw(block.line_at(0))),
               "to leave it out, add --skip-footer 1; to read it as data, --skip-footer 0"});
  }
}

}  // namespace quern::detail
