#include "stocks/price_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <chrono>

#include "quern/error.h"
#include "stocks/periods.h"
#include "stocks/roles.h"

namespace quern::stocks::detail {
namespace {

constexpr std::string_view symbol_mark = "{symbol}";

bool is_iso_date(const std::string& text) {
  const auto fits = [](char c, char form) { return form == '-' ? c == '-' : c >= '0' && c <= '9'; };
  if (!std::ranges::equal(text, std::string_view("yyyy-mm-dd"), fits)) {
    return false;
  }
  const int year = std::stoi(text);
  const auto day = std::chrono::year(year) / std::stoi(text.substr(5)) / std::stoi(text.substr(8));
  return year != 0 && day.ok();
}

void check_day(const std::string& text, std::string_view option) {
  if (!text.empty() && !is_iso_date(text)) {
    throw Error::usage(in_quotes(text) + " is not a date", "write a day like 2024-05-06")
        .at(Setting{std::string(option)});
  }
}

// Of `pattern`, in which the symbol and each * take as many characters as they can, or as few.
std::string path_regexp(std::string_view pattern, bool is_symbol_long) {
  std::string regexp = "(?s)(?:^|/)";
  for (bool is_before = true; !pattern.empty();) {
    const char c = pattern.front();
    const bool is_symbol = pattern.starts_with(symbol_mark);
    pattern.remove_prefix(is_symbol ? symbol_mark.size() : 1);
    if (is_symbol) {
      regexp += is_symbol_long ? "([^/]+)" : "([^/]+?)";
      is_before = false;
    } else if (c == '*') {
      regexp += is_before && is_symbol_long ? "[^/]*?" : "[^/]*";
    } else {
      regexp += c == '?' ? "[^/]"
                         : (std::ispunct(static_cast<unsigned char>(c)) != 0 ? "\\" : "") +
                               std::string(1, c);
    }
  }
  return regexp + R"((?:\.(?:gz|zst|bz2|xz))??$)";
}

void check_symbol_from(const PriceOptions& options) {
  const std::string& pattern = options.symbol_from;
  if (pattern.find(symbol_mark) == std::string::npos ||
      pattern.find(symbol_mark) != pattern.rfind(symbol_mark)) {
    throw Error::usage(in_quotes(pattern) + " must have {symbol} once",
                       "write it like {symbol}_*.csv")
        .at(Setting{"symbol_from"});
  }
  if (options.roles.contains(Role::Symbol)) {
    throw Error::usage(setting("symbol_from") + " and " + setting("role", "symbol=...") +
                       " both give the symbol");
  }
}

}  // namespace

void check_options(const PriceOptions& options) {
  if (!options.symbol_from.empty()) {
    check_symbol_from(options);
  }
  if (!options.calendar.empty() && !options.hours.empty()) {
    throw Error::usage(setting("calendar") + " stands in for " + setting("hours"), "give only one");
  }
  check_hours(options.hours);
  check_day(options.from, "from");
  check_day(options.to, "to");
  if (!options.to.empty() && options.from > options.to) {
    throw Error::usage(setting("from", options.from) + " is after " + setting("to", options.to));
  }
  if (!options.zone.empty() && !is_time_zone(options.zone)) {
    throw Error::usage("there is no time zone " + in_quotes(options.zone),
                       "use a name from the tz database (package tzdata), such as America/New_York")
        .at(Setting{"tz"});
  }
  for (const auto& [role, text] : options.roles) {
    check_role(role, text);
  }
  try {
    if (!options.where.empty()) {
      check_syntax(options.where);
    }
  } catch (const Error& error) {
    throw error.at(Setting{"where"});
  }
}

Roles given_roles(const PriceOptions& options, const Speller& speller) {
  Roles roles = options.roles;
  if (options.symbol_from.empty()) {
    return roles;
  }
  const auto symbol = [&](bool is_long) {
    return "regexp_extract(file_path(), " + quote_text(path_regexp(options.symbol_from, is_long)) +
           ")";
  };
  const std::string option =
      spelled(mark({.name = "symbol_from", .input = options.read.input_name}), speller);
  roles[Role::Symbol] = fmt::format(
      "case when assert({0} is not null, {2}) and assert({0} = {1}, {3}, {0}, {1}) then {0} end",
      symbol(false), symbol(true),
      quote_text("the file's path does not end as " + option + " says"),
      quote_text(
          "by " + option +
          ", the symbol could be {} or {}; spell out more of the name, with ? for one character"));
  return roles;
}

}  // namespace quern::stocks::detail
