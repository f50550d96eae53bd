#include "quern/stocks/prices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

#include "quern/clock.h"
#include "quern/error.h"
#include "stocks/calendar.h"
#include "stocks/guards.h"
#include "stocks/mixing.h"
#include "stocks/names.h"
#include "stocks/price_options.h"
#include "stocks/rest_of_day.h"
#include "stocks/roles.h"

namespace quern::stocks {
namespace {

// Runs `work`. In its errors, the options that each input has for itself are this input's.
template <class Work>
auto for_own_input(const PriceOptions& options, Work work) {
  constexpr auto own_options =
      std::to_array<std::string_view>({"role", "where", "names", "symbol_from"});
  try {
    return work();
  } catch (const Error&) {
    rethrow_for_input(options.read.input_name, own_options);
  }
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

Prices::Reading Prices::open(Context& context, const Input& input, const PriceOptions& options) {
  detail::check_options(options);
  const Roles given = detail::given_roles(options, context.settings().speller);
  ReadOptions how = options.read;
  how.midnight_is_date =
      options.midnight_is_date && options.zone.empty() && !options.is_stamped_at_end;
  how.local_midnight_is_date = false;
  std::map<std::string, std::set<std::string>> paths_by_stem;
  ReadOptions first = how;
  first.on_file = [&](const std::string& path, const std::string& stem) {
    paths_by_stem[stem].insert(path);
  };
  Reading found{input.open(context, first), given};
  found.has_repeated_stems =
      std::ranges::any_of(paths_by_stem, [](const auto& stem) { return stem.second.size() > 1; });
  // A mistake counts even if the job needs no such role.
  for (const auto& [role, text] : given) {
    detail::choose(role, found.input, given);
  }
  if (detail::refine_reading(found.input, given, how)) {
    found.input = input.open(context, how);
  }
  const Schema schema = found.input.schema();
  const auto date = given.contains(Role::Time) ? std::nullopt : detail::lone_time_column(schema);
  const bool may_be_midnights = date && !how.midnight_is_date &&
                                (date->type == Type::Timestamp || date->type == Type::Instant);
  if (!date || (date->type != Type::Date && !may_be_midnights)) {
    return found;
  }
  const auto rest = detail::find_rest_of_day(
      found.input, *date,
      {typed_expression(Role::Symbol, detail::choose(Role::Symbol, found.input, given)),
       detail::has_role(Role::Close, schema, given),
       options.needs_time_of_day || !how.midnight_is_date});
  if (!rest || rest->is_doubtful) {
    found.doubtful_time = rest ? rest->column.name : "";
    return found;
  }
  Field column = rest->column;
  if (column.type == Type::Int64 || column.type == Type::Float64 || column.type == Type::Text) {
    how.time_columns.push_back(column.name);
    found.input = input.open(context, how);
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
    : Prices(context, Input{inputs}, std::move(options)) {}

Prices::Prices(Context& context, Input input, PriceOptions options)
    : context_(&context),
      source_(std::move(input)),
      options_(std::move(options)),
      read_(for_own_input(options_, [&] { return open(context, source_, options_); })),
      hours_(options_.calendar.empty()
                 ? options_.hours
                 : detail::read_calendar(context, options_.calendar, options_.read.date_formats)) {
  if (!options_.calendar.empty()) {
    expect_dates();
    calendar_ = parse_calendar(hours_);
  }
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

std::string Prices::moment() const {
  const bool is_moved =
      options_.is_stamped_at_end && time_type() != Type::Date && time_type() != Type::Null;
  return is_moved ? "(" + expression(Role::Time) + " - interval 1 nanosecond)"
                  : expression(Role::Time);
}

std::string Prices::clock() const { return fmt::format("to_zone({}, {})", moment(), zone()); }

std::string Prices::day() const {
  return options_.zone.empty() && !read_.day.empty() ? read_.day : clock();
}

std::string Prices::date(const std::string& hours) const {
  const bool has_sessions =
      !hours.empty() && (time_type() == Type::Instant || time_type() == Type::Timestamp);
  return has_sessions ? fmt::format("coalesce(bucket({}, '1d', {}, {}), date({}))", moment(),
                                    zone(), quote_text(hours), day())
                      : fmt::format("date({})", day());
}

std::string Prices::time_name() const {
  return time_type() == Type::Date || time_type() == Type::Null ? "date" : "time";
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
  if (!options_.symbol_from.empty()) {
    chosen[Role::Symbol] = options_.symbol_from;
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
  for (const auto& [comparison, bound] : {std::pair(">=", options_.from), {"<=", options_.to}}) {
    if (!bound.empty()) {
      expect_dates();
      rows = rows.where(fmt::format("{} {} {}", date(), comparison, quote_text(bound)));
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
                context_->settings().speller);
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
  if (read_.roles.contains(Role::Symbol)) {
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

Dataset Prices::within_calendar(const Dataset& rows) const {
  return calendar_.empty() || time_type() == Type::Null
             ? rows
             : rows.require(fmt::format("{0} is null or bucket({0}, '1d', {1}, {2}) is not null",
                                        moment(), zone(), quote_text(hours_)),
                            "outside the calendar");
}

Dataset Prices::input() const {
  const Roles typed = choose({});
  return within_calendar(guarded(filtered(typed), typed))
      .require(typed.at(Role::Time) + " is not null", "no time");
}

Dataset Prices::rows(const std::vector<Role>& values, std::string_view more) const {
  const Roles typed = choose(values);
  return without_gaps(within_calendar(guarded(filtered(typed), typed))
                          .select(under_role_names(typed, values, more)),
                      typed, context_->settings().speller);
}

Dataset Prices::all_rows(const std::vector<Role>& values, std::string_view more,
                         bool keeps_closed) const {
  const Roles typed = choose(values);
  const Dataset rows = guarded(filtered(typed), typed);
  return (keeps_closed ? rows : within_calendar(rows))
      .select(under_role_names(typed, values, more))
      .require("time is not null", "no time");
}

// The reader takes 2% for 2, so this looks at the text.
bool Prices::is_in_percent(Role role) const {
  constexpr std::uint64_t enough_rows = 10'000;
  const detail::Choice choice = detail::choose(role, read_.input, read_.roles);
  if (!choice.column || choice.type == Type::Null) {
    return false;
  }
  ReadOptions as_text = options_.read;
  as_text.types.insert_or_assign(*choice.column, Type::Text);
  as_text.rejects.clear();
  as_text.max_rejects.reset();
  const Batch signs = peek(
      source_.open(*context_, as_text)
          .select("cast(" + quote_name(*choice.column) + " as text) as value")
          .select(
              "contains(value, '%'), not contains(value, '%') and regexp_matches(value, '[1-9]')"),
      enough_rows);
  const auto has_any = [](const Column& holds) { return std::ranges::count(holds.ints(), 1) != 0; };
  if (has_any(signs[0]) && has_any(signs[1])) {
    throw Error("some values of " + in_quotes(*choice.column) +
                " are in percent, and some are not");
  }
  return has_any(signs[0]);
}

Role Prices::close_role() const {
  const bool is_adjusted = options_.roles.contains(Role::AdjClose) ||
                           (!options_.roles.contains(Role::Close) && has(Role::AdjClose));
  const bool is_of_trades = !is_adjusted && !has(Role::Close) && has(Role::Price);
  return is_adjusted ? Role::AdjClose : is_of_trades ? Role::Price : Role::Close;
}

Dataset Prices::closes_with(std::string_view more, std::string_view columns) const {
  const std::string_view close = role_name(close_role());
  const std::string time = time_name();
  const Dataset all = once(rows({close_role()}, more));
  std::string selection = fmt::format("symbol, time as {}, {} as close", time, close);
  if (!more.empty()) {
    selection +=
        close == "close" ? ", * exclude (symbol, time, close)" : ", * exclude (symbol, time)";
  }
  return follow(all.select(selection), "symbol", time, columns);
}

Dataset Prices::closes(std::string_view columns) const { return closes_with({}, columns); }

Dataset Prices::closes_and_all(std::string_view columns) const {
  const std::string close(role_name(close_role()));
  std::set<std::string, std::less<>> taken = {"symbol", "time", time_name(), "close", close};
  std::vector<std::string> more;
  const auto offer = [&](std::string_view name, const std::string& value) {
    if (taken.emplace(name).second) {
      more.push_back(value + " as " + quote_name(name));
    }
  };
  for (const Field& field : read_.input.schema()) {
    offer(field.name, quote_name(field.name));
  }
  for (const auto& [name, value] : spare_roles(read_.input, read_.roles)) {
    offer(name, value);
  }
  if (time_name() != "date") {
    offer("the day", date());
  }
  offer("raw_close", expression(has(Role::Close) ? Role::Close : close_role()));
  return closes_with(fmt::to_string(fmt::join(more, ", ")), columns);
}

}  // namespace quern::stocks
