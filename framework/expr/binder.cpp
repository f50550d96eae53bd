#include "expr/binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "expr/cast.h"
#include "expr/decimal.h"
#include "expr/syntax/tokens.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

Column literal_value(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::Text) {
    Column text(Type::Text);
    text.append_text(syntax.text);
    return text;
  }
  Type type = syntax.text == "null" ? Type::Null : Type::Bool;
  if (syntax.kind == Syntax::Kind::Number) {
    type = parse_integer(syntax.text) ? Type::Int64 : Type::Float64;
  }
  Column value(type, 1);
  parse_into(value, 0, syntax.text);
  if (type == Type::Float64 && syntax.text.find_first_of(".eE") == std::string::npos &&
      !fmt::format("{:.0f}", value.floats()[0])
           .ends_with(syntax.text.substr(syntax.text.find_first_not_of("+-0")))) {
    throw syntax.point_at(
        Error("this number does not fit int64, and a float would lose digits of it",
              "write a code in single quotes; for the nearest float, add .0"));
  }
  return value;
}

ExprPtr bind_name(const Syntax& syntax, const Schema& schema) {
  if (!syntax.table.empty()) {
    throw syntax.point_at(Error("there is no table " + in_quotes(syntax.table),
                                "a name with a dot needs double quotes"));
  }
  try {
    return column_expr(schema, syntax.column ? *syntax.column : field_index(schema, syntax.text));
  } catch (const Error& error) {
    throw at_name(syntax, error);
  }
}

// What to write for a function that there is not.
std::string instead_of(const std::string& name, std::vector<std::string> known) {
  for (const auto& [foreign, way] : {std::pair("iif", "write if(condition, a, b)"),
                                     {"nvl", "write coalesce(a, b)"},
                                     {"now", "today() is the date"},
                                     {"len", "write length(s)"},
                                     {"max_by", "write arg_max(x, by)"},
                                     {"min_by", "write arg_min(x, by)"},
                                     {"concat_ws", "write concat(a, ',', b)"},
                                     {"unnest", "quern has no lists"},
                                     {"date_add", "write t + interval 3 day"},
                                     {"dateadd", "write t + interval 3 day"},
                                     {"grouping", "grouping takes keys of a group by"}}) {
    if (name == foreign) {
      return way;
    }
  }
  std::erase_if(known, is_keyword);  // such as "in", which is no function to its users
  return suggest(name, known);
}

bool orders_argument(std::string_view function, std::size_t argument) {
  constexpr auto order_all =
      std::to_array<std::string_view>({"<", "<=", ">", ">=", "between", "min", "max", "least",
                                       "greatest", "cummin", "cummax", "moving_min", "moving_max"});
  constexpr auto order_second =
      std::to_array<std::string_view>({"first", "last", "arg_min", "arg_max"});
  return std::ranges::count(order_all, function) != 0 ||
         (argument == 1 && std::ranges::count(order_second, function) != 0);
}

}  // namespace

Error at_name(const Syntax& name, const Error& error) {
  const bool maybe_text =
      name.written().starts_with('"') && !std::string_view(error.what()).ends_with('?');
  return name.point_at(
      Error(error.marked(), maybe_text ? "text goes in single quotes, and names in double" : ""));
}

ExprPtr as_condition(const Syntax& syntax, ExprPtr value) {
  const Syntax place{Syntax::Kind::Call, "where",    {},         syntax.source,
                     syntax.begin,       syntax.end, syntax.mark};
  Call call(place, {std::move(value)});
  call.convert(0, Type::Bool);
  return call.arguments()[0];
}

Call call_of(const Syntax& call, const std::function<ExprPtr(const Syntax&)>& bind) {
  std::vector<ExprPtr> arguments;
  arguments.reserve(call.arguments.size());
  for (const Syntax& argument : call.arguments) {
    const ExprPtr value = bind(argument);
    arguments.push_back(orders_argument(call.text, arguments.size()) ? for_ordering(value) : value);
  }
  return {call, std::move(arguments)};
}

std::optional<std::size_t> offered_column(const Syntax& call, const Schema& schema) {
  std::string name = call.text + "(";
  if (call.arguments.size() == 1 && call.arguments[0].kind == Syntax::Kind::Name) {
    const auto is_offered = [&](const Field& field) {
      return field.hidden && field.name.starts_with(name);
    };
    if (std::ranges::none_of(schema, is_offered)) {
      return std::nullopt;
    }
    name += bind_name(call.arguments[0], schema)->text;
  } else if (!call.arguments.empty()) {
    return std::nullopt;
  }
  name += ")";
  const auto found = std::ranges::find_if(
      schema, [&](const Field& field) { return field.hidden && field.name == name; });
  return found == schema.end() ? std::nullopt : std::optional<std::size_t>(found - schema.begin());
}

ExprPtr Binder::bind(const Syntax& syntax) const {
  if (ExprPtr intercepted = intercept ? intercept(syntax) : nullptr) {
    return intercepted;
  }
  switch (syntax.kind) {
    case Syntax::Kind::Name: return bind_name(syntax, schema);
    case Syntax::Kind::Star: throw syntax.point_at(Error("* stands alone, or in count(*)"));
    case Syntax::Kind::Subquery: throw syntax.point_at(Error("a subquery cannot stand here"));
    case Syntax::Kind::Call: break;
    default: return constant_expr(literal_value(syntax), syntax.written());
  }
  if (const auto offered = offered_column(syntax, schema)) {
    return column_expr(schema, *offered);
  }
  const auto definition = functions.find(syntax.text);
  if (definition == functions.end()) {
    throw syntax.point_at(Error("there is no function " + in_quotes(syntax.text),
                                instead_of(syntax.text, known_functions)));
  }
  if (!syntax.clauses.empty()) {
    const Syntax& clause = syntax.clauses[0];
    throw clause.point_at(
        Error(syntax.text + " is a function of one row, and takes no " + in_quotes(clause.text)));
  }
  if (const std::optional<double> exact = exact_constant(syntax)) {
    Column value(Type::Float64);
    value.append_float(*exact);
    return constant_expr(std::move(value), syntax.in_short());
  }
  Call call = call_of(syntax, [this](const Syntax& part) { return bind(part); });
  const std::vector<ExprPtr> arguments = call.arguments();
  return passing_on(definition->second(call), syntax.text, arguments);
}

}  // namespace quern::detail
