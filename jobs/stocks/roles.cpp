#include "stocks/roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "quern/error.h"
#include "stocks/names.h"

namespace quern::stocks::detail {
namespace {

bool holds_dates(Type type) {
  return type == Type::Date || type == Type::Timestamp || type == Type::Instant;
}

bool holds_numbers(Type type) { return type == Type::Int64 || type == Type::Float64; }

Setting option_for(Role role) { return {"role", std::string(role_name(role))}; }

std::string column_for(Role role) {
  return setting("role", fmt::format("{}=COLUMN", role_name(role)));
}

Choice choice_of(const Field& field) { return {quote_name(field.name), field.type, field.name}; }

// True of headers such as `Adj Close`, `<CLOSE>` and `Price (USD)`, but not of `(a + b` or `a *`.
bool could_be_name(std::string_view text) {
  return !text.empty() && text.find_first_of("'\"") == std::string_view::npos &&
         std::ranges::count(text, '(') == std::ranges::count(text, ')') &&
         std::string_view("+-*/=,").find(text.back()) == std::string_view::npos;
}

bool is_expression(std::string_view text) {
  try {
    check_syntax(text);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Choice given_choice(const Dataset& input, const std::string& text) {
  const Schema schema = input.schema();
  if (find_field(schema, text) || !is_expression(text)) {
    return choice_of(schema[field_index(schema, text)]);
  }
  const Field result = input.select(text).schema().front();
  return std::ranges::find(schema, result) != schema.end() ? choice_of(result)
                                                           : Choice{text, result.type};
}

std::optional<Field> only_date_column(const Schema& schema) {
  Schema dates;
  std::ranges::copy_if(schema, std::back_inserter(dates),
                       [](const Field& field) { return holds_dates(field.type); });
  const bool is_of_periods =
      dates.size() == 2 && dates[0].name == "start" && dates[1].name == "last";
  return is_of_periods ? dates[0] : only_candidate(Role::Time, dates);
}

// Times that are all midnight have no type. They are still read, in case one is not.
Choice date_with_time(const Field& date, const Field& time) {
  const std::string day = quote_name(date.name);
  if (time.type == Type::Null) {
    return {fmt::format("case when {} is null then {} end", quote_name(time.name), day),
            date.type,
            {},
            day};
  }
  return {fmt::format("{} + {}", date.type == Type::Date ? day : "date(" + day + ")",
                      quote_name(time.name)),
          Type::Timestamp};
}

struct TimeColumns {
  std::optional<Field> date;
  std::optional<Field> time_of_day;
};

TimeColumns find_time_columns(const Schema& schema) {
  const std::optional<Field> named = column_named_for(Role::Time, schema);
  const std::optional<Field> time = time_of_day_column(schema);
  const bool may_lack_date =
      !named || named->type == Type::Time || (named == time && !holds_dates(named->type));
  const std::optional<Field> other = may_lack_date ? only_date_column(schema) : std::nullopt;
  const std::optional<Field> date = other ? other : named;
  const bool adds_to_date = date && time && time != date && !holds_dates(time->type) &&
                            date->type != Type::Instant &&
                            (date->type != Type::Timestamp || time->type == Type::Time);
  return {date, adds_to_date ? time : std::nullopt};
}

std::optional<Choice> find_time(const Schema& schema) {
  const auto [date, time] = find_time_columns(schema);
  if (!date) {
    return std::nullopt;
  }
  return time ? date_with_time(*date, *time) : choice_of(*date);
}

bool has_open_high_and_low(const Schema& schema, const Roles& given) {
  return std::ranges::all_of(
      std::initializer_list<Role>{Role::Open, Role::High, Role::Low},
      [&](Role role) { return given.contains(role) || column_named_for(role, schema); });
}

// With no header, nothing shows which column of text holds the symbols.
void expect_no_unnamed_symbols(const Schema& schema) {
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].name != fmt::format("col{}", i)) {
      return;
    }
  }
  const auto text = std::ranges::find_if(schema, [](const Field& field) {
    return field.type == Type::Text && field.meant == Type::Null;
  });
  if (text != schema.end()) {
    throw Error(fmt::format("the columns have no names, and {} may hold the symbols", text->name),
                "name the columns with " + setting("names") + ", or add " +
                    setting("role", "symbol=" + text->name) +
                    "; if each file is of one symbol, add " +
                    setting("role", "symbol=file_stem()", Setting::Form::DoubleQuoted));
  }
}

std::optional<Choice> find_role(Role role, const Schema& schema, const Roles& given) {
  if (role == Role::Time) {
    return find_time(schema);
  }
  if (const auto column = column_named_for(role, schema)) {
    // TAQ tells the classes of a share apart in a second column.
    if (const auto suffix = find_field(schema, "sym_suffix");
        suffix && plain_name(column->name) == "symroot") {
      return Choice{fmt::format("cast({} as text) || coalesce('.' || cast({} as text), '')",
                                quote_name(column->name), quote_name(schema[*suffix].name)),
                    Type::Text};
    }
    return choice_of(*column);
  }
  if (role == Role::Symbol) {
    expect_no_unnamed_symbols(schema);
    return Choice{"file_stem()", Type::Text};
  }
  if (role == Role::Close && has_open_high_and_low(schema, given)) {
    const auto price = column_named_for(Role::Price, schema);
    if (price && plain_name(price->name) == "price") {
      return choice_of(*price);
    }
  }
  return std::nullopt;
}

// The rows of a table may have come from many files, so its name is no symbol.
bool has_files(const Dataset& input) {
  try {
    input.select("file_stem()");
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::string shown(const Choice& choice) {
  return choice.column ? "column " + in_quotes(*choice.column) : in_quotes(choice.expression);
}

[[noreturn]] void fail_type(Role role, const Choice& choice) {
  const std::string other = "choose another with " + column_for(role);
  if (role == Role::Time && holds_numbers(choice.type)) {
    throw Error(shown(choice) + " gives numbers, not dates or times",
                "convert them with from_epoch or parse_time");
  }
  throw Error(fmt::format("{} is of type {}, so it cannot be the {}", shown(choice),
                          type_name(choice.type), role_name(role)),
              other);
}

std::string other_way_out(Role role, const Schema& schema) {
  if (schema.size() == 1) {
    return ", or what separates the columns with " + setting("delimiter");
  }
  if (!schema.empty() && schema.front().name == "col0") {
    return ", or name the columns with " + setting("names");
  }
  if (role == Role::Symbol) {
    return ", or give one with " + setting("role", "symbol='KO'", Setting::Form::DoubleQuoted) +
           "; an import keeps a file's name with " +
           setting("select", "file_stem() as symbol, *", Setting::Form::SingleQuoted);
  }
  return role == Role::Volume  ? ", or do without with " + setting("role", "volume=null")
         : role == Role::Price ? "; for an input of bars, give the roles open, high, low and close"
                               : "";
}

}  // namespace

bool has_role(Role role, const Schema& schema, const Roles& given) {
  return given.contains(role) ||
         (role == Role::Symbol ? column_named_for(role, schema).has_value()
                               : find_role(role, schema, given).has_value());
}

std::optional<Field> lone_time_column(const Schema& schema) {
  const auto [date, time] = find_time_columns(schema);
  return time ? std::nullopt : date;
}

void expect_date(const Choice& time) {
  if (time.type == Type::Time) {
    throw Error(
        shown(time) + " holds times of day, and no column holds their dates",
        "give the day, as in " + setting("role", "time=date '2024-05-06' + " + time.expression,
                                         Setting::Form::DoubleQuoted));
  }
}

void check_role(Role role, const std::string& text) {
  try {
    if (!could_be_name(text)) {
      check_syntax(text);
    }
  } catch (const Error& error) {
    throw error.at(option_for(role));
  }
}

Choice choose(Role role, const Dataset& input, const Roles& given) {
  if (const auto text = given.find(role); text != given.end()) {
    try {
      return given_choice(input, text->second);
    } catch (const Error& error) {
      throw error.at(option_for(role));
    }
  }
  const Schema schema = input.schema();
  if (const auto choice = find_role(role, schema, given);
      choice && (choice->expression != "file_stem()" || has_files(input))) {
    return *choice;
  }
  throw Error(
      fmt::format("no column is named like the {}; the columns are {}", role_name(role),
                  list_fields(schema)),
      fmt::format("say which it is with {}{}", column_for(role), other_way_out(role, schema)));
}

bool refine_reading(const Dataset& input, const Roles& given, ReadOptions& options) {
  const Choice symbol = choose(Role::Symbol, input, given);
  const bool retypes_symbol = symbol.column && symbol.type != Type::Text;
  if (retypes_symbol) {
    options.types.insert_or_assign(*symbol.column, Type::Text);
  }
  TimeColumns columns;
  if (!given.contains(Role::Time)) {
    columns = find_time_columns(input.schema());
  } else if (const Choice time = choose(Role::Time, input, given); time.column) {
    columns.date = {*time.column, time.type};
  }
  const bool retypes_date =
      columns.date && (holds_numbers(columns.date->type) || columns.date->type == Type::Text);
  if (retypes_date) {
    options.date_columns.push_back(columns.date->name);
  }
  if (columns.time_of_day) {
    options.time_columns.push_back(columns.time_of_day->name);
  }
  // 1:10 is no time of day there.
  const Choice split =
      has_role(Role::Split, input.schema(), given) ? choose(Role::Split, input, given) : Choice();
  const bool retypes_split = split.column && !holds_numbers(split.type) && split.type != Type::Null;
  if (retypes_split) {
    options.types.insert_or_assign(*split.column, Type::Text);
  }
  return retypes_symbol || retypes_date || columns.time_of_day || retypes_split;
}

// A cast to a value's own type is dropped when the plan is bound, so it costs nothing. A cast from
// text makes the first value that does not fit a bad row.
std::string typed_expression(Role role, const Choice& choice) {
  const auto cast = [&](Type type) {
    return fmt::format("cast({} as {})", choice.expression, type_name(type));
  };
  if (role == Role::Symbol) {
    return cast(Type::Text);
  }
  if (role == Role::Split) {
    return fmt::format(
        "coalesce(cast(regexp_extract({0}, {1}, 1) as float64) / cast(regexp_extract({0}, {1}, 2) "
        "as float64), cast({0} as float64))",
        cast(Type::Text),
        quote_text(R"((?i)^ *(\d+(?:\.\d+)?) *(?::|/|-?for-?) *(0*[1-9]\d*(?:\.\d+)?) *$)"));
  }
  if (role == Role::Time
          ? holds_dates(choice.type) || choice.type == Type::Time || choice.type == Type::Null
          : role == Role::Volume && holds_numbers(choice.type)) {
    return "(" + choice.expression + ")";
  }
  const bool is_untyped = choice.type == Type::Text || choice.type == Type::Null;
  if (!is_untyped && (role == Role::Time || !holds_numbers(choice.type))) {
    fail_type(role, choice);
  }
  if (role != Role::Time && choice.column && is_crsp_price(*choice.column)) {
    return fmt::format("nullif(abs({}), 0)", cast(Type::Float64));
  }
  return cast(role == Role::Time ? Type::Timestamp : Type::Float64);
}

}  // namespace quern::stocks::detail
