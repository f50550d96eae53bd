#include "formats/csv/guess/footer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "connector/splits.h"
#include "formats/csv/block.h"
#include "formats/csv/guess/dialects.h"
#include "formats/csv/guess/sums.h"
#include "typing/read_value.h"

namespace quern::detail {
namespace {

constexpr std::string_view filler = " \t,;|\"\r\n";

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

using Values = std::vector<std::string>;

constexpr auto totals_words = std::to_array<std::string_view>(
    {"total", "totals", "grand total", "subtotal", "sum", "average", "summe", "gesamt", "totaal",
     "totale", "合计", "总计", "合計"});

bool is_totals_word(std::string_view text) {
  return std::ranges::any_of(
      totals_words, [text](std::string_view word) { return equal_ignoring_case(text, word); });
}

// As "Account Total" does, and some companies' names.
bool mentions_totals(std::string_view label) {
  return is_totals_word(label.substr(0, label.find(' '))) ||
         is_totals_word(label.substr(label.rfind(' ') + 1));
}

// TOTAL and SUM are tickers too, but their rows have no gaps.
bool is_totals_row(const Values& values, const Layout& layout) {
  const auto first = std::ranges::find_if_not(values, &std::string::empty);
  if (first == values.end() || values.size() < 2) {
    return false;
  }
  const std::string_view label =
      trim_spaces(std::string_view(*first).substr(0, first->find_first_of(":(")));
  const bool is_like_ticker =
      std::ranges::all_of(label, [](char c) { return c >= 'A' && c <= 'Z'; });
  const auto columns = std::span(values).first(
      std::min(values.size(), layout.fields - (layout.ends_with_separator ? 1 : 0)));
  return (is_totals_word(label) && !is_like_ticker) ||
         (mentions_totals(label) && std::ranges::count(columns, "") != 0);
}

// One field of prose.
bool is_note(const Values& values) {
  return values[0].find(' ') != std::string::npos && !looks_like_value(values[0]) &&
         std::ranges::all_of(std::span(values).subspan(1), &std::string::empty);
}

bool looks_for_totals(const ReadOptions& options) {
  return is_guessed(options) && options.skip_footer != 0;
}

/// The line that is `lines` from the end of the text, or the one at `begin`.
struct LastLine {
  LastLine(const Text& text, std::uint64_t begin, std::uint64_t lines, const Layout& layout)
      : position(last_lines_of(text, begin, lines)) {
    constexpr std::size_t longest_row = 64 << 10;
    thread_local IndexedBlock block;
    block.load(text, position, std::min<std::uint64_t>(text.size() - position, longest_row), true,
               layout.dialect);
    if (const Line line = block.line_at(0); line.fields != 0) {
      raw = block.raw(line);
      values = block.values(line);
    }
  }

  std::uint64_t position;
  std::string raw;
  Values values = {""};
};

[[noreturn]] void refuse(const LastLine& line, std::string_view kind, std::uint64_t lines,
                         const ReadOptions& options) {
  const std::uint64_t skipped = options.skip_footer.value_or(0);
  throw InputError(
      line.position,
      {0, fmt::format("this row at the end looks like {}: {}", kind, in_quotes(line.raw)),
       fmt::format("to leave it out, add {}; to read it as data, {}",
                   setting("skip_footer", std::to_string(skipped + lines)),
                   skipped == 0 ? setting("skip_footer", "0") : "name a " + setting("dialect"))});
}

// Whether the last row lacks a label, or a name or date that the row before it has.
bool lacks_label(const LastLine& line, LastRows last, const Layout& layout) {
  // "All" is what pandas calls its margins.
  if (line.values[0].empty() || line.values[0] == "All" || mentions_totals(line.values[0])) {
    return true;
  }
  if (std::ranges::count(line.values, "") <= (layout.ends_with_separator ? 1 : 0)) {
    return false;
  }
  const Values before = LastLine(last.text, last.begin, 2, layout).values;
  for (std::size_t i = 0; i < std::min(before.size(), line.values.size()); ++i) {
    const bool is_amount = (read_number(before[i], '.') || read_number(before[i], ',')) &&
                           !read_moment(before[i], TimePattern::default_first_year);
    if (line.values[i].empty() && !is_null_word(before[i]) && !is_amount) {
      return true;
    }
  }
  return false;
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
  std::optional<LastLine> top;
  std::uint64_t top_lines = 0;
  for (std::uint64_t lines = 1;
       looks_for_totals(options) && begin < text.size() && lines <= footer_reach; ++lines) {
    const LastLine line(text, begin, lines, layout);
    const bool is_padded_note = line.values.size() > 2 && is_note(line.values) &&
                                line.values[0].find(": ") != std::string::npos;
    if (is_totals_row(line.values, layout) || is_padded_note) {
      top = line;
      top_lines = lines;
    } else if (!is_note(line.values)) {
      break;
    }
    if (line.position == begin) {
      break;
    }
  }
  if (top) {
    refuse(*top, is_note(top->values) ? "a note" : "totals", top_lines, options);
  }
}

void refuse_sums(LastRows last, const Text& file, std::uint64_t size, const Layout& layout,
                 const ReadOptions& options) {
  if (!looks_for_totals(options) || last.begin >= last.text.size()) {
    return;
  }
  const LastLine line(last.text, last.begin, 1, layout);
  if (lacks_label(line, last, layout) &&
      holds_sums(line.values, file, size - (last.text.size() - line.position), layout,
                 line.values[0] == "All" || mentions_totals(line.values[0]))) {
    refuse(line, "totals", 1, options);
  }
}

}  // namespace quern::detail
