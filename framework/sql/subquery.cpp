#include "sql/subquery.h"

#include <fmt/format.h>

#include "expr/cast.h"
#include "expr/compose.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"
#include "plan/build.h"
#include "plan/joins.h"

namespace quern::detail {
namespace {

/// A plan as conditions and values of the rows of one below it.
struct Peeled {
  Plan rest;
  std::vector<ExprPtr> values;
  std::vector<ExprPtr> conditions = {};
};

// Where only the set of rows matters, `all` steps come off that leave it the same; else
// projections.
Peeled peel(const Plan& plan, bool all) {
  constexpr std::size_t most_steps = 8;
  Peeled peeled{plan, all_columns(plan.schema()).values};
  for (std::size_t i = 0; i < most_steps; ++i, peeled.rest = Plan(peeled.rest.input())) {
    const auto* filter = all ? peeled.rest.as<Filter>() : nullptr;
    if (const auto* project = peeled.rest.as<Project>()) {
      for (std::vector<ExprPtr>* exprs : {&peeled.values, &peeled.conditions}) {
        std::ranges::transform(*exprs, exprs->begin(), [&](const ExprPtr& expr) {
          return substitute(expr, project->values);
        });
      }
    } else if (filter != nullptr && filter->reason.empty()) {
      peeled.conditions.insert(peeled.conditions.begin(), filter->conditions.begin(),
                               filter->conditions.end());
    } else if (peeled.rest.as<Sort>() == nullptr) {
      break;
    }
  }
  return peeled;
}

ExprPtr is_null_expr(const ExprPtr& value) { return applied("is null", {value}); }

// True if it is `certain`, else null if it is `possible`.
ExprPtr three_valued(const ExprPtr& certain, const ExprPtr& possible) {
  return any_holds({certain, all_hold({possible, null_constant(Type::Bool)})});
}

}  // namespace

Subquery::Subquery(const Syntax& syntax, Plan plan, const Correlation& correlation, Scope& scope)
    : syntax_(syntax),
      plan_(std::move(plan)),
      correlation_(correlation.used_by(plan_)),
      scope_(scope) {
  const std::size_t wanted = std::max<std::size_t>(syntax.arguments.size(), 1);
  if (syntax.text != "exists" && plan_.schema().size() != wanted) {
    throw syntax.point_at(Error(
        fmt::format("the subquery gives {} column{}, where {} {} needed", plan_.schema().size(),
                    plan_.schema().size() == 1 ? "" : "s", wanted, wanted == 1 ? "is" : "are")));
  }
  for (const Syntax& operand : syntax.arguments) {
    operands_.push_back(shared(scope.bind(operand)));
  }
  const auto* limit = plan_.as<Limit>();
  if (syntax.text == "exists" && limit != nullptr && limit->rows != 0 && limit->offset == 0) {
    plan_ = Plan(plan_.input());
  }
  if (syntax.text == "exists" && correlation_.parameters.empty()) {
    plan_ = passing(plan_, Limit{1});
  }
}

ExprPtr Subquery::value() {
  if (syntax_.text == "exists") {
    return has_row({});
  }
  return syntax_.text == "value" ? only_value()
         : operands_.size() == 1 ? any_of_values()
                                 : any_of_rows();
}

void Subquery::filter(bool outcome) {
  join_rows(
      outcome ? Join::Kind::Semi : Join::Kind::Anti,
      operands_.empty() ? Tests() : [this](const auto& selected) { return equalities(selected); });
}

ExprPtr Subquery::compared(std::string_view symbol, const ExprPtr& a, const ExprPtr& b) const {
  const bool orders = symbol != "=" && symbol != "<>";
  const std::vector<ExprPtr> operands = {orders ? for_ordering(a) : a, b};
  Call checked(syntax_, operands);
  define_comparison(checked, symbol);  // whose mistakes point at the subquery
  return applied(symbol, operands);
}

std::vector<ExprPtr> Subquery::equalities(const std::vector<ExprPtr>& selected) const {
  std::vector<ExprPtr> tests(operands_.size());
  std::ranges::transform(
      operands_, selected, tests.begin(),
      [this](const ExprPtr& a, const ExprPtr& b) { return compared("=", a, b); });
  return tests;
}

// If only its last conditions and values use the outer row, they become the join's.
void Subquery::join_rows(Join::Kind kind, const Tests& tests) {
  const Plan outer = scope_.rows().plan();
  Peeled inner = correlation_.parameters.empty() ? Peeled{plan_, all_columns(plan_.schema()).values}
                                                 : peel(plan_, true);
  std::vector<ExprPtr> conditions;
  if (correlation_.occurs_in(inner.rest)) {
    inner = {for_all_values(plan_, correlation_, scope_.plain_rows()),
             all_columns(plan_.schema()).values};
    for (std::size_t i = 0; i < correlation_.values.size(); ++i) {
      const ExprPtr theirs =
          on_right(outer, column_expr(inner.rest.schema(), plan_.schema().size() + i));
      conditions.push_back(applied("is not distinct from", {correlation_.values[i], theirs}));
    }
  }
  const auto in_pairs = [&](const ExprPtr& value) {
    return correlation_.replaced(on_right(outer, value), correlation_.values);
  };
  std::ranges::transform(inner.conditions, std::back_inserter(conditions), in_pairs);
  if (tests) {
    std::ranges::transform(inner.values, inner.values.begin(), in_pairs);
    std::ranges::move(tests(inner.values), std::back_inserter(conditions));
  }
  scope_.rows().go_on_with(join_on(outer, inner.rest, {kind}, conditions));
}

ExprPtr Subquery::has_row(const Tests& tests) {
  join_rows(Join::Kind::Mark, tests);
  return scope_.rows().column(scope_.rows().schema().size() - 1);
}

// Adds the results of an Aggregation with no keys to the rows, and gives their columns.
std::vector<ExprPtr> Subquery::beside(const Plan& aggregation) {
  const Plan outer = scope_.rows().plan();
  const Correlation used = correlation_.used_by(aggregation);
  scope_.rows().go_on_with(
      used.parameters.empty()
          ? join(outer, aggregation, {})
          : with_aggregates(outer, used.values,
                            aggregated_by_values(aggregation, used, scope_.plain_rows())));
  std::vector<ExprPtr> results = all_columns(aggregation.schema()).values;
  std::ranges::transform(results, results.begin(),
                         [&](const ExprPtr& result) { return on_right(outer, result); });
  return results;
}

// More than one row is a fault of the outer rows that use the value.
ExprPtr Subquery::only_value() {
  const Peeled inner = peel(plan_, false);
  if (const auto* groups = inner.rest.as<Aggregation>();
      groups != nullptr && groups->grouping.keys.empty()) {
    return correlation_.replaced(substitute(inner.values[0], beside(inner.rest)),
                                 correlation_.values);
  }
  const Plan rows = correlation_.parameters.empty() ? passing(plan_, Limit{2}) : plan_;
  const ExprPtr value = column_expr(rows.schema(), 0);
  Schema schema = {value->field(syntax_.in_short()), {"its rows", Type::Int64}};
  const std::vector<ExprPtr> results =
      beside(Plan(Aggregation{{{}, {aggregate_of("max", {value}), aggregate_of("count", {})}}},
                  {rows}, schema));
  const auto kernel = [cause = "the subquery " + in_quotes(syntax_.in_short()) +
                               " gives more than one row"](const Batch& in, Faults& faults) {
    return tabulate(Type::Bool, in.rows(), [&, counts = in[0].ints()](std::size_t row) {
      return counts[row] > 1 ? add_fault(faults, row, cause) : 1;
    });
  };
  return only_where(results[0],
                    call_expr("at most one", Type::Bool, schema[0].name, {results[1]}, kernel));
}

// An order is decided by the least or the greatest value, and an equality by a join.
ExprPtr Subquery::any_of_values() {
  const std::string& symbol = syntax_.text;
  const ExprPtr& operand = operands_[0];
  const ExprPtr own = column_expr(plan_.schema(), 0);
  Grouping grouping{{}, {aggregate_of("count", {}), aggregate_of("count", {own})}};
  if (symbol != "=") {
    Call both(syntax_, {symbol == "<>" ? operand : for_ordering(operand),
                        symbol == "<>" ? own : for_ordering(own)});
    if (both.type(1) == Type::Text) {
      both.unify();
    }
    grouping.aggregates.push_back(aggregate_of("min", {both.arguments()[1]}));
    grouping.aggregates.push_back(aggregate_of("max", {both.arguments()[1]}));
  }
  std::vector<std::string> names = {"its rows", "its values", "its least", "its greatest"};
  names.resize(grouping.aggregates.size());
  const std::vector<ExprPtr> of_all = beside(aggregation(plan_, std::move(grouping), names));
  const ExprPtr passes =
      symbol == "=" ? has_row([this](const auto& selected) { return equalities(selected); })
      : symbol == "<>"
          ? any_holds({compared(symbol, operand, of_all[2]), compared(symbol, operand, of_all[3])})
          : compared(symbol, operand, of_all[symbol.starts_with('<') ? 3 : 2]);
  const ExprPtr has_null = any_holds({is_null_expr(operand), applied(">", {of_all[0], of_all[1]})});
  return all_hold({applied(">", {of_all[0], int_constant(0)}), three_valued(passes, has_null)});
}

// It is null if a row would be equal but for nulls, which are then on the one side or on the other.
ExprPtr Subquery::any_of_rows() {
  const auto but_for_nulls = [this](bool are_ours) {
    return has_row([this, are_ours](const std::vector<ExprPtr>& selected) {
      std::vector<ExprPtr> tests = equalities(selected);
      std::ranges::transform(tests, tests.begin(), [](const ExprPtr& test) {
        return applied("coalesce", {test, bool_constant(true)});
      });
      std::vector<ExprPtr> nulls(selected.size());
      std::ranges::transform(are_ours ? operands_ : selected, nulls.begin(), is_null_expr);
      // As a key, it spares the rows that have no null from being paired at all.
      const ExprPtr always = applied("is not distinct from", {selected[0], selected[0]});
      tests.push_back(are_ours ? applied("=", {any_holds(nulls), always}) : any_holds(nulls));
      return tests;
    });
  };
  const ExprPtr is_equal = has_row([this](const auto& selected) { return equalities(selected); });
  const ExprPtr by_our_nulls = but_for_nulls(true);
  return three_valued(is_equal, any_holds({by_our_nulls, but_for_nulls(false)}));
}

}  // namespace quern::detail
