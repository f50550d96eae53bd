#include "quern/stocks/prices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <set>

#include "quern/clock.h"
#include "quern/error.h"
#include "stocks/guards.h"
#include "stocks/mixing.h"
#include "stocks/names.h"
#include "stocks/rest_of_day.h"
#include "stocks/roles.h"

namespace quern::stocks {
namespace {

// Runs `work`. In its errors, the options that each input has for itself are this input's.
template <class Work>
auto for_own_input(const PriceOptions& options, Work work) {
  constexpr auto own_options = std::to_array<std::string_view>({"role", "where", "names"});
  try {
    return work();
  } catch (const Error&) {
    rethrow_for_input(options.read.input_name, own_options);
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
        .at(Setting{std::string(option)});
  }
}

void check(const PriceOptions& options) {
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
    detail::check_role(role, text);
  }
  try {
    if (!options.where.empty()) {
      check_syntax(options.where);
    }
  } catch (const Error& error) {
    throw error.at(Setting{"where"});
  }
}

// The first or the last of each symbol's rows at one time.
Dataset one_at_a_time(const Dataset& rows, Duplicates choice) {
  const std::string_view pick = choice == Duplicates::First ? "first" : "last";
  std::vector<std::string> columns;
  for (const Field& field : rows.schema()) {
    if (field.name != "symbol" && field.name != "time") {
      // These pass over a null, to the value of another row.
      columns.push_back(fmt::format("case when not {0}({1} is null) then {0}({1}) end as {1}", pick,
                                    quote_name(field.name)));
    }
  }
  return rows.group_by("symbol, time").aggregate(fmt::to_string(fmt::join(columns, ", ")));
}

bool picks_one(Duplicates choice) {
  return choice == Duplicates::First || choice == Duplicates::Last;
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

Dataset where_user_says(const Dataset& input, const Roles& given, const std::string& condition) {
  std::string columns = "*";
  std::vector<std::string_view> names;
  for (const auto& [name, value] : spare_roles(input, given)) {
    columns += fmt::format(", {} as {}", value, name);
    names.push_back(name);
  }
  try {
    const Dataset rows = input.select(columns).where(condition);
    return names.empty() ? rows
                         : rows.select(fmt::format("* exclude ({})", fmt::join(names, ", ")));
  } catch (const Error& error) {
    throw error.at(Setting{"where"});
  }
}

std::string under_role_names(const Roles& typed, const std::vector<Role>& values,
                             std::string_view more) {
  std::vector<std::string> columns;
  const auto add = [&](Role role) {
    const std::string column = fmt::format("{} as {}", typed.at(role), role_name(role));
    if (std::ranges::count(columns, column) == 0) {
      columns.push_back(column);
    }
  };
  std::ranges::for_each(std::array{Role::Symbol, Role::Time}, add);
  std::ranges::for_each(values, add);
  return fmt::format("{}{}{}", fmt::join(columns, ", "), more.empty() ? "" : ", ", more);
}

Dataset without_gaps(const Dataset& rows, const Roles& values, const Speller& speller) {
  std::vector<std::string_view> needed;
  for (const auto& [role, value] : values) {
    if (role != Role::Symbol && role != Role::Volume) {
      needed.push_back(role_name(role));
    }
  }
  return rows.require(
      fmt::format("not ({} is null)", fmt::join(needed, " is null or ")),
      fmt::format(
          "no {}{}", fmt::join(needed, " or no "),
          values.contains(Role::AdjClose) && !values.contains(Role::Open)
              ? spelled("; " + setting("role", "close=COLUMN") + " takes another price", speller)
              : ""));
}

}  // namespace

Prices::Reading Prices::open(Context& context, const std::vector<std::string>& inputs,
                             const PriceOptions& options) {
  check(options);
  ReadOptions how = options.read;
  how.midnight_is_date = options.midnight_is_date && options.zone.empty();
  how.local_midnight_is_date = false;
  std::map<std::string, std::set<std::string>> paths_by_stem;
  ReadOptions first = how;
  first.on_file = [&](const std::string& path, const std::string& stem) {
    paths_by_stem[stem].insert(path);
  };
  Reading found{read(context, inputs, first), options.roles};
  found.has_repeated_stems =
      std::ranges::any_of(paths_by_stem, [](const auto& stem) { return stem.second.size() > 1; });
  // A mistake counts even if the job needs no such role.
  for (const auto& [role, text] : options.roles) {
    detail::choose(role, found.input, options.roles);
  }
  if (detail::refine_reading(found.input, options.roles, how)) {
    found.input = read(context, inputs, how);
  }
  const Schema schema = found.input.schema();
  const auto date =
      options.roles.contains(Role::Time) ? std::nullopt : detail::lone_time_column(schema);
  const bool may_be_midnights = date && !how.midnight_is_date &&
                                (date->type == Type::Timestamp || date->type == Type::Instant);
  if (!date || (date->type != Type::Date && !may_be_midnights)) {
    return found;
  }
  const auto rest = detail::find_rest_of_day(
      found.input, *date,
      {typed_expression(Role::Symbol, detail::choose(Role::Symbol, found.input, options.roles)),
       detail::has_role(Role::Close, schema, options.roles),
       options.needs_time_of_day || !how.midnight_is_date});
  if (!rest || rest->is_doubtful) {
    found.doubtful_time = rest ? rest->column.name : "";
    return found;
  }
  Field column = rest->column;
  if (column.type == Type::Int64 || column.type == Type::Float64 || column.type == Type::Text) {
    how.time_columns.push_back(column.name);
    found.input = read(context, inputs, how);
    const Schema retyped = found.input.schema();
    column = retyped[field_index(retyped, column.name)];
  }
  const std::string name = quote_name(column.name);
  const std::string day =
      date->type == Type::Date ? quote_name(date->name) : "date(" + detail::as_written(*date) + ")";
  if (column.type == Type::Time || rest->is_undated) {
    found.roles[Role::Time] =
        day + " + " + (rest->is_undated ? "cast(" + name + " as time)" : name);
  } else if (column.type != Type::Null && column.type != Type::Date) {
    found.roles[Role::Time] = name;
    found.day = day;
  }
  return found;
}

Prices::Prices(Context& context, const std::vector<std::string>& inputs, PriceOptions options)
    : options_(std::move(options)),
      speller_(context.settings().speller),
      read_(for_own_input(options_, [&] { return open(context, inputs, options_); })) {
  if (!options_.zone.empty() && time_type() != Type::Instant && time_type() != Type::Null) {
    throw Error(setting("tz") + " needs instants, and these times have no Z or offset",
                "leave it out if they are local times already; if they are UTC, add " +
                    setting("role", fmt::format("time=to_zone({}, 'UTC')", expression(Role::Time)),
                            Setting::Form::DoubleQuoted));
  }
}

std::string Prices::expression(Role role) const {
  return for_own_input(options_, [&] {
    return typed_expression(role, detail::choose(role, read_.input, read_.roles));
  });
}

std::string Prices::zone() const {
  if (!options_.zone.empty()) {
    return time_type() == Type::Null ? "null" : quote_text(options_.zone);
  }
  return "utc_offset(" + detail::choose(Role::Time, read_.input, read_.roles).expression + ")";
}

std::string Prices::day() const {
  return options_.zone.empty() && !read_.day.empty()
             ? read_.day
             : fmt::format("to_zone({}, {})", expression(Role::Time), zone());
}

bool Prices::has(Role role) const {
  return detail::has_role(role, read_.input.schema(), read_.roles);
}

Type Prices::time_type() const {
  return read_.input.select(expression(Role::Time)).schema()[0].type;
}

void Prices::expect_dates() const {
  expect_date(detail::choose(Role::Time, read_.input, read_.roles));
}

Roles Prices::choose(const std::vector<Role>& values) const {
  std::vector<Role> wanted = {Role::Symbol, Role::Time};
  wanted.insert(wanted.end(), values.begin(), values.end());
  Roles chosen;
  Roles typed;
  for (const Role role : wanted) {
    typed[role] = expression(role);
    const detail::Choice choice = detail::choose(role, read_.input, read_.roles);
    chosen[role] = choice.label.empty() ? choice.expression : choice.label;
  }
  filtered(typed);  // A mistake in a filter comes before any report.
  if (options_.on_roles) {
    options_.on_roles(chosen);
  }
  return typed;
}

Dataset Prices::filtered(const Roles& values) const {
  Dataset rows = read_.input;
  if (!options_.symbols.empty()) {
    std::vector<std::string> literals;
    std::ranges::transform(options_.symbols, std::back_inserter(literals), quote_text);
    rows = rows.where(fmt::format("{} in ({})", values.at(Role::Symbol), fmt::join(literals, ",")));
  }
  std::string own_day = fmt::format("date({})", day());
  if (!options_.hours.empty() && (time_type() == Type::Instant || time_type() == Type::Timestamp)) {
    own_day = fmt::format("coalesce(bucket({}, '1d', {}, {}), {})", values.at(Role::Time), zone(),
                          quote_text(options_.hours), own_day);
  }
  for (const auto& [comparison, bound] : {std::pair(">=", options_.from), {"<=", options_.to}}) {
    if (!bound.empty()) {
      expect_dates();
      rows = rows.where(fmt::format("{} {} {}", own_day, comparison, quote_text(bound)));
    }
  }
  return options_.where.empty() ? rows : for_own_input(options_, [&] {
    return where_user_says(rows, read_.roles, options_.where);
  });
}

Dataset Prices::guarded(Dataset rows, const Roles& values) const {
  const std::string& symbol = values.at(Role::Symbol);
  if (const auto volume = values.find(Role::Volume); volume != values.end()) {
    const std::string complaint =
        spelled("the volume {} is negative; if its sign is the side of the trade, add " +
                    setting("role", "volume=abs(COLUMN)", Setting::Form::DoubleQuoted),
                speller_);
    rows = rows.where(
        fmt::format("assert({0} >= 0, {1}, {0})", volume->second, quote_text(complaint)));
  }
  if (!options_.symbols.empty() && options_.needs_all_symbols) {
    rows = detail::expecting_symbols(rows, read_.input, symbol, options_.symbols);
  }
  // Repeated bars are refused in any case.
  if (!read_.doubtful_time.empty() && options_.duplicates == Duplicates::Refuse &&
      (values.contains(Role::Price) || values.size() == 2)) {
    rows = detail::expecting_no_repeats(
        rows, symbol, "date(" + day() + ")",
        [options = options_, column = read_.doubtful_time,
         date = detail::choose(Role::Time, read_.input, read_.roles).column.value_or("")](
            const std::string& cause) {
          for_own_input(options, [&] { throw detail::doubt_about(column, date, cause); });
        });
  }
  if (options_.roles.contains(Role::Symbol)) {
    return rows;
  }
  if (!has(Role::Symbol)) {
    const auto price = values.find(Role::Price);  // Bars that mix would repeat.
    rows = detail::expecting_one_security_a_file(rows, read_.input, values.at(Role::Time),
                                                 price == values.end() ? "" : price->second);
    return read_.has_repeated_stems
               ? detail::expecting_files_apart(rows, values.at(Role::Time),
                                               options_.duplicates != Duplicates::Refuse)
               : rows;
  }
  // CRSP gives a ticker to another company once it is free.
  const Schema schema = read_.input.schema();
  const auto key = find_field(schema, "permno");
  return key && detail::column_named_for(Role::Symbol, schema) != schema[*key]
             ? detail::expecting_one_security(rows, symbol, schema[*key].name)
             : rows;
}

Dataset Prices::input() const {
  const Roles typed = choose({});
  return guarded(filtered(typed), typed).require(typed.at(Role::Time) + " is not null", "no time");
}

Dataset Prices::rows(const std::vector<Role>& values, std::string_view more) const {
  const Roles typed = choose(values);
  return without_gaps(guarded(filtered(typed), typed).select(under_role_names(typed, values, more)),
                      typed, speller_);
}

bool Prices::refuses_repeats(Role close) const {
  const Schema schema = read_.input.schema();
  const auto column = detail::choose(close, read_.input, read_.roles).column;
  const auto price = detail::column_named_for(Role::Price, schema);
  const bool is_of_trades =
      time_type() != Type::Date && !detail::column_named_for(Role::Open, schema) &&
      (column ? price && price->name == column : !detail::column_named_for(Role::Close, schema));
  return options_.duplicates == Duplicates::Refuse && !is_of_trades;
}

std::function<Error(const Batch&)> Prices::on_repeat(const Dataset& rows) const {
  const bool is_by_file = read_.has_repeated_stems && !has(Role::Symbol);
  return
      [rows, is_by_file](const Batch& row) { return detail::repeat_error(rows, row, is_by_file); };
}

Dataset Prices::aggregate(const Dataset& rows, std::string_view period,
                          std::string_view columns) const {
  const std::string keys = fmt::format("symbol, {}", period);
  const Schema schema = rows.schema();
  const auto roles = {Role::Close, Role::AdjClose, Role::Price};
  const auto* const close = std::ranges::find_if(
      roles, [&](Role role) { return find_field(schema, role_name(role)).has_value(); });
  if (picks_one(options_.duplicates)) {
    return one_at_a_time(rows, options_.duplicates).group_by(keys).aggregate(columns);
  }
  if (options_.duplicates == Duplicates::Keep ||
      (close != roles.end() && (*close == Role::Price || !refuses_repeats(*close)))) {
    return rows.group_by(keys).aggregate(columns);
  }
  return rows.group_by(keys)
      .aggregate(fmt::format("{}, repeated(time) as \"repeated time\"", columns))
      .expect(R"("repeated time" is null)", R"(symbol, cast("repeated time" as text))",
              on_repeat(rows))
      .select("* exclude (\"repeated time\")");
}

Role Prices::close_role() const {
  const bool is_adjusted = options_.roles.contains(Role::AdjClose) ||
                           (!options_.roles.contains(Role::Close) && has(Role::AdjClose));
  const bool is_of_trades = !is_adjusted && !has(Role::Close) && has(Role::Price);
  return is_adjusted ? Role::AdjClose : is_of_trades ? Role::Price : Role::Close;
}

Dataset Prices::closes(std::string_view columns) const {
  const Role role = close_role();
  const std::string time = time_type() == Type::Date || time_type() == Type::Null ? "date" : "time";
  const Dataset all = rows({role});
  const Series series =
      (picks_one(options_.duplicates) ? one_at_a_time(all, options_.duplicates) : all)
          .select(fmt::format("symbol, time as {}, {} as close", time, role_name(role)))
          .over("symbol", time);
  const std::string selection = columns.empty() ? "*" : fmt::format("*, {}", columns);
  if (!refuses_repeats(role)) {
    return series.select(selection);
  }
  // The check shares the series' one sort.
  return series.select(fmt::format("{0}, {1} <> lag({1}) as \"is new\"", selection, time))
      .expect("\"is new\"", fmt::format("symbol, cast({} as text)", time), on_repeat(all))
      .select("* exclude (\"is new\")");
}

}  // namespace quern::stocks
