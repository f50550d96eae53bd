#include "quern/stocks/prices.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iterator>

#include "quern/error.h"
#include "stocks/names.h"
#include "stocks/roles.h"

namespace quern::stocks {
namespace {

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

void check_options(const PriceOptions& options) {
  check_day(options.from, "--from");
  check_day(options.to, "--to");
  if (!options.to.empty() && options.from > options.to) {
    throw Error::usage(fmt::format("--from {} is after --to {}", options.from, options.to));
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
  check_options(options);
  ReadOptions how = options.read;
  how.midnight_is_date = true;
  Dataset input = read(context, inputs, how);
  // A mistake counts even if the job needs no such role.
  for (const auto& [role, text] : options.roles) {
    detail::choose(role, input, options.roles);
  }
  return detail::refine_reading(input, options.roles, how) ? read(context, inputs, how) : input;
}

// Adds a column for each role that the input has and that no column is named after already.
Dataset with_role_names(const Dataset& input, const Roles& given) {
  const Schema schema = input.schema();
  std::string columns = "*";
  const auto offer = [&](Role role, std::string_view name) {
    try {
      if (!find_field(schema, name)) {
        const std::string value = typed_expression(role, detail::choose(role, input, given));
        columns += fmt::format(", {} as {}", value, name);
      }
    } catch (const Error&) {
      return;  // The job may do without this role. A condition that cannot is told so.
    }
  };
  for (const Role role : detail::all_roles()) {
    offer(role, role_name(role));
  }
  offer(Role::Time, "date");
  return input.select(columns);
}

Dataset where_user_says(const Dataset& input, const PriceOptions& options) {
  try {
    return with_role_names(input, options.roles).where(options.where);
  } catch (const Error& error) {
    throw error.at("--where");
  }
}

// `values` are the roles' expressions.
Dataset filtered(const Dataset& input, const PriceOptions& options, const Roles& values) {
  Dataset rows = input;
  if (!options.symbols.empty()) {
    std::vector<std::string> literals;
    std::ranges::transform(options.symbols, std::back_inserter(literals), quote_text);
    rows = rows.where(fmt::format("{} in ({})", values.at(Role::Symbol), fmt::join(literals, ",")));
  }
  for (const auto& [comparison, day] : {std::pair(">=", options.from), {"<=", options.to}}) {
    if (!day.empty()) {
      rows = rows.where(
          fmt::format("date({}) {} {}", values.at(Role::Time), comparison, quote_text(day)));
    }
  }
  return options.where.empty() ? rows : where_user_says(rows, options);
}

Dataset without_gaps(const Dataset& rows, const Roles& values) {
  std::vector<std::string_view> needed;
  for (const auto& [role, value] : values) {
    if (role != Role::Symbol && role != Role::Volume) {
      needed.push_back(role_name(role));
    }
  }
  return rows.require(fmt::format("not ({} is null)", fmt::join(needed, " is null or ")),
                      fmt::format("no {}", fmt::join(needed, " or no ")));
}

}  // namespace

Prices::Prices(Context& context, const std::vector<std::string>& inputs, PriceOptions options)
    : options_(std::move(options)), input_(read_prices(context, inputs, options_)) {}

Dataset Prices::rows(const std::vector<Role>& values) const {
  std::vector<Role> wanted = {Role::Symbol, Role::Time};
  wanted.insert(wanted.end(), values.begin(), values.end());
  Roles chosen;
  Roles typed;
  std::vector<std::string> columns;
  for (const Role role : wanted) {
    const detail::Choice choice = detail::choose(role, input_, options_.roles);
    if (chosen.emplace(role, choice.label.empty() ? choice.expression : choice.label).second) {
      typed[role] = typed_expression(role, choice);
      columns.push_back(fmt::format("{} as {}", typed[role], role_name(role)));
    }
  }
  const Dataset rows =
      filtered(input_, options_, typed).select(fmt::to_string(fmt::join(columns, ", ")));
  if (options_.on_roles) {
    options_.on_roles(chosen);
  }
  return without_gaps(rows, typed);
}

}  // namespace quern::stocks
