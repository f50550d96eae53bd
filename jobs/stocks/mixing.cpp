#include "stocks/mixing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "quern/error.h"
#include "stocks/names.h"

namespace quern::stocks::detail {
namespace {

bool is_in_capitals(std::string_view name) {
  return std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
}

// The columns are stem, path, first time and last time.
void check_files_apart(const Batch& files, bool expects_repeats) {
  const auto firsts = files[2].ints();
  const auto lasts = files[3].ints();
  std::vector<std::size_t> order(files.rows());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t file) {
    return files[2].is_null(file) || (expects_repeats && is_in_capitals(files[0].text(file)));
  });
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

Error may_be_key(const std::string& column) {
  return Error(
      fmt::format("no column is named like the symbol, but {} seems to tell securities apart",
                  in_quotes(column)),
      "add " +
          setting("role", "symbol=" + printable(quote_name(column)), Setting::Form::SingleQuoted) +
          "; if each file is of one security, add " +
          setting("role", "symbol=file_stem()", Setting::Form::DoubleQuoted));
}

constexpr std::size_t telling_rows = 5;

/// The times and prices of the rows that have one value in some column.
struct Reach {
  void add(std::int64_t time, double price) {
    ++rows;
    first = std::min(first, time);
    last = std::max(last, time);
    low = std::min(low, price);
    high = std::max(high, price);
  }

  // One security does not trade all the while at two levels.
  bool is_beside(const Reach& other) const {
    constexpr double gap = 1.05;
    return std::min(rows, other.rows) >= telling_rows && first < other.last && other.first < last &&
           low > 0 && high * gap < other.low;
  }

  std::size_t rows = 0;
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t last = std::numeric_limits<std::int64_t>::min();
  double low = std::numeric_limits<double>::max();
  double high = 0;
};

// The columns of `rows` begin with the file, the time and the price. The commonest value is held
// against the others, so that a rare flag beside odd prices shows nothing.
bool parts_the_prices(const Batch& rows, const Column& values) {
  std::map<std::string_view, Reach> reaches;
  for (std::size_t row = 0; row < rows.rows() && rows[0].text(row) == rows[0].text(0); ++row) {
    if (!values.is_null(row) && !rows[1].is_null(row) && !rows[2].is_null(row)) {
      reaches[values.text(row)].add(rows[1].ints()[row], rows[2].floats()[row]);
    }
  }
  const auto usual =
      std::ranges::max_element(reaches, {}, [](const auto& entry) { return entry.second.rows; });
  const auto apart = std::ranges::count_if(reaches, [&](const auto& entry) {
    return entry.second.is_beside(usual->second) || usual->second.is_beside(entry.second);
  });
  const auto common = std::ranges::count_if(
      reaches, [](const auto& entry) { return entry.second.rows >= telling_rows; });
  return apart != 0 && 2 * apart >= common - 1;
}

void look_for_key(const Dataset& input, const Schema& candidates, const std::string& time,
                  const std::string& price) {
  constexpr std::uint64_t enough_rows = 2000;
  std::string columns = fmt::format("file_path(), {}, {}", time, price);
  for (const Field& field : candidates) {
    columns += fmt::format(", cast({} as text)", quote_name(field.name));
  }
  const Batch rows = peek(input.select(columns), enough_rows);
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (parts_the_prices(rows, rows[3 + i])) {
      throw may_be_key(candidates[i].name);
    }
  }
}

}  // namespace

std::string by_folder() {
  return "if folders name the securities, add " +
         setting("role", "symbol=regexp_extract(file_path(), '([^/]*)/[^/]*$')",
                 Setting::Form::DoubleQuoted);
}

std::string shown_text(const Column& column, std::size_t row) {
  return column.is_null(row) ? "null" : in_quotes(column.text(row));
}

Dataset expecting_files_apart(const Dataset& rows, const std::string& time, bool expects_repeats) {
  return rows.watch(
      "file_stem(), file_path()", fmt::format("min({0}), max({0})", time),
      [expects_repeats](const Batch& files) { check_files_apart(files, expects_repeats); });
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

Dataset expecting_one_security_a_file(const Dataset& rows, const Dataset& input,
                                      const std::string& time, const std::string& price) {
  Dataset watched = rows;
  Schema unnamed;
  for (const Field& field : input.schema()) {
    const bool has_role = std::ranges::any_of(
        all_roles(), [&](Role role) { return column_named_for(role, {field}).has_value(); });
    const bool is_id = field.type == Type::Int64 && (plain_name(field.name).ends_with("id") ||
                                                     plain_name(field.name).ends_with("code"));
    if (field.hidden || has_role || (field.type != Type::Text && !is_id)) {
      continue;
    }
    if (!mentions_security(field)) {
      unnamed.push_back(field);
      continue;
    }
    watched = watched.watch(
        "file_path()",
        fmt::format("min(cast({0} as text)), max(cast({0} as text))", quote_name(field.name)),
        [name = field.name](const Batch& files) {
          for (std::size_t file = 0; file < files.rows(); ++file) {
            if (!files[1].is_null(file) && files[1].text(file) != files[2].text(file)) {
              throw may_be_key(name);
            }
          }
        });
  }
  if (!unnamed.empty() && !price.empty()) {
    look_for_key(input, unnamed, time, price);
  }
  return watched;
}

}  // namespace quern::stocks::detail
