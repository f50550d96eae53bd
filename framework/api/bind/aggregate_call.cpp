#include <algorithm>
#include <array>

#include "api/bind/groups.h"
#include "expr/cast.h"
#include "expr/compose.h"

namespace quern::detail {
namespace {

template <std::size_t Count>
bool is_one_of(const std::string& name, const std::array<std::string_view, Count>& names) {
  return std::ranges::count(names, name) != 0;
}

constexpr auto pick_by_order = std::to_array<std::string_view>({"first", "last", "any_value"});
constexpr auto ignore_repeats = std::to_array<std::string_view>(
    {"min", "max", "first", "last", "any_value", "arg_min", "arg_max", "bool_and", "bool_or"});

ExprPtr packed_order(Scope& scope, const Syntax& order_by) {
  std::vector<ExprPtr> values;
  SortKeys keys;
  for (const Item& key : keys_of(&order_by)) {
    keys.push_back({values.size(), key.descending, key.nulls_first});
    values.push_back(for_ordering(scope.bind_key(key.syntax)));
  }
  return packed(std::move(values), std::move(keys));
}

// The keys of "order by" become a last argument of the aggregates that go by an order.
std::vector<ExprPtr> arguments_of_aggregate(Scope& scope, const Syntax& call, bool is_built_in) {
  const bool counts_rows = call.text == "count" && call.arguments.size() == 1 &&
                           call.arguments[0].kind == Syntax::Kind::Star &&
                           call.clause("distinct") == nullptr;
  std::vector<ExprPtr> arguments =
      counts_rows ? std::vector<ExprPtr>() : scope.call(call).arguments();
  const Syntax* order_by = call.clause("order by");
  const ExprPtr order = order_by != nullptr ? packed_order(scope, *order_by) : nullptr;
  if (is_built_in && call.text == "string_agg") {
    Call(call, arguments).expect_count(1, 2);
    if (order && arguments.size() == 1) {
      Column comma(Type::Text);
      comma.append_text(",");
      arguments.push_back(constant_expr(std::move(comma), "','"));
    }
  } else if (!order || !is_built_in || !is_one_of(call.text, pick_by_order) ||
             arguments.size() != 1) {
    if (order && is_built_in && arguments.size() == 2 && is_one_of(call.text, ignore_repeats)) {
      throw order_by->point_at(Error(call.text + " is ordered by its second argument already"));
    }
    return arguments;
  }
  if (order) {
    arguments.push_back(order);
  }
  return arguments;
}

// An aggregate skips a row that has a null.
void apply_filter(Aggregate& aggregate, Scope& scope, const Syntax& filter) {
  if (aggregate.handles_nulls) {
    throw filter.point_at(Error("filter needs an aggregate that skips nulls"));
  }
  const ExprPtr condition =
      shared(as_condition(filter.arguments[0], scope.bind(filter.arguments[0])));
  if (aggregate.arguments.empty()) {
    aggregate.arguments.push_back(condition);
  }
  for (ExprPtr& argument : aggregate.arguments) {
    argument = only_where(argument, condition);
  }
}

}  // namespace

Aggregate bind_aggregate(Scope& scope, const Syntax& call) {
  Engine& engine = scope.engine();
  const bool is_built_in = !engine.defined_names().contains(call.text);
  std::vector<ExprPtr> arguments = arguments_of_aggregate(scope, call, is_built_in);
  std::string name = call.text;
  bool is_distinct =
      call.clause("distinct") != nullptr && !(is_built_in && is_one_of(name, ignore_repeats));
  if (is_built_in && name == "count" && std::exchange(is_distinct, false)) {
    name = "count_distinct";
  }
  // Codes such as 0700 are compared as numbers, but the least or greatest keeps its spelling.
  if (is_built_in && (name == "min" || name == "max") && arguments.size() == 1 &&
      arguments[0]->kind == Expr::Kind::Call && arguments[0]->arguments.size() == 1 &&
      arguments[0]->arguments[0]->keeps_spelling &&
      for_ordering(arguments[0]->arguments[0])->digest == arguments[0]->digest) {
    name.insert(0, "arg_");
    arguments.insert(arguments.begin(), arguments[0]->arguments[0]);
  }
  Call bound(call, std::move(arguments));
  const Digest operation = Digester().add(bound.next_operation()).add(name).digest();
  Aggregate aggregate =
      (name == call.text ? engine.aggregates() : built_in_aggregates()).at(name)(bound);
  aggregate.operation = operation;
  aggregate.is_users = !is_built_in;
  aggregate = is_distinct ? of_distinct(aggregate) : aggregate;
  if (const Syntax* filter = call.clause("filter")) {
    apply_filter(aggregate, scope, *filter);
  }
  return aggregate;
}

}  // namespace quern::detail
