#include "stocks/guards.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace quern::stocks::detail {
namespace {

std::string by_folder() {
  return "if folders name the securities, add " +
         setting("role", "symbol=regexp_extract(file_path(), '([^/]*)/[^/]*$')",
                 Setting::Form::DoubleQuoted);
}

std::string shown_text(const Column& column, std::size_t row) {
  return column.is_null(row) ? "null" : in_quotes(column.text(row));
}

void cross_off(std::set<std::string, std::less<>>& missing, const Column& symbols) {
  for (std::size_t row = 0; row < symbols.size(); ++row) {
    missing.erase(std::string(symbols.text(row)));
  }
}

// The columns are stem, path, first time and last time.
void check_files_apart(const Batch& files) {
  const auto firsts = files[2].ints();
  const auto lasts = files[3].ints();
  std::vector<std::size_t> order(files.rows());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t file) { return files[2].is_null(file); });
  std::ranges::stable_sort(order, {}, [&](std::size_t file) {
    return std::tuple(files[0].text(file), firsts[file], lasts[file]);
  });
  for (std::size_t i = 1; i < order.size(); ++i) {
    const auto [a, b] = std::pair(order[i - 1], order[i]);
    // One may go on at the very time at which the other ends.
    if (files[0].text(a) == files[0].text(b) && (firsts[b] < lasts[a] || lasts[b] == firsts[a])) {
      throw Error(fmt::format("{} and {} both count as the symbol {}, and cover the same times",
                              printable(files[1].text(a)), printable(files[1].text(b)),
                              shown_text(files[0], a)),
                  by_folder() + "; if they are one, add " +
                      setting("role", "symbol=file_stem()", Setting::Form::DoubleQuoted));
    }
  }
}

}  // namespace

Error repeat_error(const Dataset& rows, const Batch& symbol_and_time, bool is_by_file) {
  const Column& symbol = symbol_and_time[0];
  const std::string_view time = symbol_and_time[1].text(0);
  const std::vector<std::string> places = places_of(
      rows.where(fmt::format("symbol {} and cast(time as text) = {}",
                             symbol.is_null(0) ? "is null" : "= " + quote_text(symbol.text(0)),
                             quote_text(time))),
      2);
  return Error(fmt::format("the symbol {} has more than one row on {}{}{}", shown_text(symbol, 0),
                           time, places.empty() ? "" : ": ",
                           printable(fmt::to_string(fmt::join(places, " and ")))),
               "say which to use with " + setting("duplicates", "first") +
                   ", last or keep; if a column tells them apart, name it with " +
                   setting("role", "symbol=COLUMN") + " or " + setting("role", "time=COLUMN") +
                   (is_by_file ? "; " + by_folder() : ""));
}

Dataset expecting_symbols(const Dataset& kept, const Dataset& input, const std::string& symbol,
                          const std::vector<std::string>& symbols) {
  return kept.watch(symbol + " as symbol", "*", [=](const Batch& seen) {
    std::set<std::string, std::less<>> missing(symbols.begin(), symbols.end());
    cross_off(missing, seen[0]);
    if (missing.empty()) {
      return;
    }
    std::vector<std::string> texts;
    std::ranges::transform(missing, std::back_inserter(texts), quote_text);
    // Other filters may have dropped all their rows.
    const bool looks_again = can_run_again(input);
    if (looks_again) {
      cross_off(missing, collect(input.select(symbol + " as symbol")
                                     .where(fmt::format("symbol in ({})", fmt::join(texts, ",")))
                                     .group_by("symbol")
                                     .aggregate("*"))[0]);
    }
    if (!missing.empty()) {
      texts.clear();
      std::ranges::transform(missing, std::back_inserter(texts), in_quotes);
      throw Error(fmt::format("{}: no row {}has the symbol {}", setting("symbols"),
                              looks_again ? "" : "that is kept ", fmt::join(texts, " or ")),
                  "letter case counts; to allow for absent symbols, filter with " +
                      setting("where", "symbol in ('A', 'B')", Setting::Form::DoubleQuoted));
    }
  });
}

Dataset expecting_files_apart(const Dataset& rows, const std::string& time) {
  return rows.watch("file_stem(), file_path()", fmt::format("min({0}), max({0})", time),
                    check_files_apart);
}

Dataset expecting_one_security(const Dataset& rows, const std::string& symbol,
                               const std::string& key) {
  const std::string keys = fmt::format("{} as symbol, {}", symbol, quote_name(key));
  return rows.watch(keys, "*", [key = printable(key)](const Batch& pairs) {
    const Column& symbols = pairs[0];
    for (std::size_t row = 1; row < pairs.rows(); ++row) {
      if (symbols.text(row) == symbols.text(row - 1) && !pairs[1].is_null(row)) {
        throw Error(
            fmt::format("the symbol {} stands for more than one {}", shown_text(symbols, row), key),
            "keep them apart with " + setting("role", "symbol=" + key) +
                ", or name the column of symbols with " + setting("role") + " to join them");
      }
    }
  });
}

}  // namespace quern::stocks::detail
