#include "quern/stocks/prices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <iterator>

#include "quern/clock.h"
#include "quern/error.h"
#include "stocks/names.h"
#include "stocks/roles.h"

namespace quern::stocks {
namespace {

// Runs `work`. Its errors name the options of a second input as they are spelt there.
template <class Work>
auto naming_options(const PriceOptions& options, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    std::string text = error.what();
    for (const char* option : {"--role", "--where", "--names"}) {
      for (std::size_t at = 0; (at = text.find(option, at)) != std::string::npos; at += 3) {
        text.insert(at + 2, options.read.option_prefix);
      }
    }
    if (text == error.what()) {
      throw;
    }
    throw Error(text, {}, error.kind());
  }
}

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
        .at(option);
  }
}

void check(const PriceOptions& options) {
  check_day(options.from, "--from");
  check_day(options.to, "--to");
  if (!options.to.empty() && options.from > options.to) {
    throw Error::usage(fmt::format("--from {} is after --to {}", options.from, options.to));
  }
  if (!options.zone.empty() && !is_time_zone(options.zone)) {
    throw Error::usage("there is no time zone " + in_quotes(options.zone),
                       "use a name from the tz database (package tzdata), such as America/New_York")
        .at("--tz");
  }
  for (const auto& [role, text] : options.roles) {
    detail::check_role(role, text);
  }
  try {
    if (!options.where.empty()) {
      check_syntax(options.where);
    }
  } catch (const Error& error) {
    throw error.at("--where");
  }
}

Dataset read_prices(Context& context, const std::vector<std::string>& inputs,
                    const PriceOptions& options) {
  check(options);
  ReadOptions how = options.read;
  how.midnight_is_date = options.midnight_is_date;
  Dataset input = read(context, inputs, how);
  // A mistake counts even if the job needs no such role.
  for (const auto& [role, text] : options.roles) {
    detail::choose(role, input, options.roles);
  }
  return detail::refine_reading(input, options.roles, how) ? read(context, inputs, how) : input;
}

// For each role that the input has and that no column is named after already, its expression.
std::map<std::string_view, std::string> spare_roles(const Dataset& input, const Roles& given) {
  const Schema schema = input.schema();
  std::map<std::string_view, std::string> spare;
  const auto offer = [&](Role role, std::string_view name) {
    try {
      if (!find_field(schema, name)) {
        spare.emplace(name, typed_expression(role, detail::choose(role, input, given)));
      }
    } catch (const Error&) {
      return;  // The job may do without this role. A condition that cannot is told so.
    }
  };
  for (const Role role : detail::all_roles()) {
    offer(role, role_name(role));
  }
  offer(Role::Time, "date");
  return spare;
}

Dataset where_user_says(const Dataset& input, const PriceOptions& options) {
  std::string columns = "*";
  std::vector<std::string_view> names;
  for (const auto& [name, value] : spare_roles(input, options.roles)) {
    columns += fmt::format(", {} as {}", value, name);
    names.push_back(name);
  }
  try {
    const Dataset rows = input.select(columns).where(options.where);
    return names.empty() ? rows
                         : rows.select(fmt::format("* exclude ({})", fmt::join(names, ", ")));
  } catch (const Error& error) {
    throw error.at("--where");
  }
}

Dataset without_gaps(const Dataset& rows, const Roles& values) {
  std::vector<std::string_view> needed;
  for (const auto& [role, value] : values) {
    if (role != Role::Symbol && role != Role::Volume) {
      needed.push_back(role_name(role));
    }
  }
  return rows.require(fmt::format("not ({} is null)", fmt::join(needed, " is null or ")),
                      fmt::format("no {}{}", fmt::join(needed, " or no "),
                                  values.contains(Role::AdjClose) && !values.contains(Role::Open)
                                      ? "; --role close=COLUMN takes another price"
                                      : ""));
}

}  // namespace

Prices::Prices(Context& context, const std::vector<std::string>& inputs, PriceOptions options)
    : options_(std::move(options)),
      input_(naming_options(options_, [&] { return read_prices(context, inputs, options_); })) {}

std::string Prices::expression(Role role) const {
  return naming_options(options_, [&] {
    return typed_expression(role, detail::choose(role, input_, options_.roles));
  });
}

bool Prices::has(Role role) const {
  return detail::has_role(role, input_.schema(), options_.roles);
}

Type Prices::time_type() const { return input_.select(expression(Role::Time)).schema()[0].type; }

void Prices::expect_dates() const {
  expect_date(detail::choose(Role::Time, input_, options_.roles));
}

Roles Prices::choose(const std::vector<Role>& values) const {
  std::vector<Role> wanted = {Role::Symbol, Role::Time};
  wanted.insert(wanted.end(), values.begin(), values.end());
  Roles chosen;
  Roles typed;
  for (const Role role : wanted) {
    typed[role] = expression(role);
    const detail::Choice choice = detail::choose(role, input_, options_.roles);
    chosen[role] = choice.label.empty() ? choice.expression : choice.label;
  }
  filtered(typed);  // A mistake in a filter comes before any report.
  if (options_.on_roles) {
    options_.on_roles(chosen);
  }
  return typed;
}

Dataset Prices::filtered(const Roles& values) const {
  Dataset rows = input_;
  if (!options_.symbols.empty()) {
    std::vector<std::string> literals;
    std::ranges::transform(options_.symbols, std::back_inserter(literals), quote_text);
    rows = rows.where(fmt::format("{} in ({})", values.at(Role::Symbol), fmt::join(literals, ",")));
  }
  std::string clock = values.at(Role::Time);
  if (!options_.zone.empty() && time_type() == Type::Instant) {
    clock = fmt::format("to_zone({}, {})", clock, quote_text(options_.zone));
  }
  std::string own_day = fmt::format("date({})", clock);
  if (!options_.hours.empty() && (time_type() == Type::Instant || time_type() == Type::Timestamp)) {
    own_day = fmt::format("coalesce(bucket({}, '1d', null, {}), {})", clock,
                          quote_text(options_.hours), own_day);
  }
  for (const auto& [comparison, day] : {std::pair(">=", options_.from), {"<=", options_.to}}) {
    if (!day.empty()) {
      expect_dates();
      rows = rows.where(fmt::format("{} {} {}", own_day, comparison, quote_text(day)));
    }
  }
  return options_.where.empty()
             ? rows
             : naming_options(options_, [&] { return where_user_says(rows, options_); });
}

Dataset Prices::input() const {
  const Roles typed = choose({});
  return filtered(typed).require(typed.at(Role::Time) + " is not null", "no time");
}

Dataset Prices::rows(const std::vector<Role>& values) const {
  const Roles typed = choose(values);
  std::vector<std::string> columns;
  const auto add = [&](Role role) {
    const std::string column = fmt::format("{} as {}", typed.at(role), role_name(role));
    if (std::ranges::count(columns, column) == 0) {
      columns.push_back(column);
    }
  };
  std::ranges::for_each(std::array{Role::Symbol, Role::Time}, add);
  std::ranges::for_each(values, add);
  return without_gaps(filtered(typed).select(fmt::to_string(fmt::join(columns, ", "))), typed);
}

Dataset Prices::closes(std::string_view columns) const {
  const bool is_adjusted = options_.roles.contains(Role::AdjClose) ||
                           (!options_.roles.contains(Role::Close) && has(Role::AdjClose));
  const bool is_of_trades = !is_adjusted && !has(Role::Close) && has(Role::Price);
  const Role role = is_adjusted ? Role::AdjClose : is_of_trades ? Role::Price : Role::Close;
  const bool is_daily = time_type() == Type::Date || time_type() == Type::Null;
  const std::string time = is_daily ? "date" : "time";
  Dataset series =
      rows({role}).select(fmt::format("symbol, time as {}, {} as close", time, role_name(role)));
  if (options_.duplicates == Duplicates::First || options_.duplicates == Duplicates::Last) {
    series = series.group_by("symbol, " + time)
                 .aggregate(options_.duplicates == Duplicates::First ? "first(close) as close"
                                                                     : "last(close) as close");
  }
  const std::string selection = columns.empty() ? "*" : fmt::format("*, {}", columns);
  if (!is_daily || options_.duplicates != Duplicates::Refuse) {
    return series.over("symbol", time).select(selection);
  }
  // The check shares the series' one sort.
  return series.over("symbol", time)
      .select(selection +
              ", assert(date <> lag(date), 'the symbol {} has more than one row on {}; say which "
              "to use with --duplicates first, last or keep', symbol, date) as \"one a day\"")
      .where("\"one a day\"")
      .select("* exclude (\"one a day\")");
}

}  // namespace quern::stocks
