// The values are joined in below the lowest steps that use a parameter, and then carried up as last
// columns: into the keys of groupings, series and joins. Where equalities tie all parameters to
// columns, those columns serve as the values, and the outer rows are not needed.

#include "sql/correlation.h"

#include <algorithm>
#include <numeric>

#include "expr/compose.h"
#include "plan/build.h"
#include "plan/expressions.h"
#include "plan/joins.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

std::vector<std::size_t> counting_from(std::size_t first, std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Selected followed_by(Selected selected, const std::vector<ExprPtr>& more) {
  for (const ExprPtr& value : more) {
    selected.values.push_back(value);
    selected.schema.push_back(value->field(value->text));
  }
  return selected;
}

class Unnester {
 public:
  Unnester(const Correlation& correlation, const Plan& outer)
      : correlation_(correlation), outer_(outer), count_(correlation.values.size()) {}

  Plan push(const Plan& plan) const {
    if (!correlation_.occurs_in(plan)) {
      return join(plan, domain(), {.is_free = true});
    }
    return std::visit([&](const auto& step) { return push(plan, step); }, plan.step());
  }

  Plan by_values(const Plan& plan) const {
    const Plan input = push(plan.input());
    Grouping grouping = in_rows(plan, input).as<Aggregation>()->grouping;
    grouping.keys = values_in(input);
    std::vector<std::string> names;
    std::ranges::transform(plan.schema(), std::back_inserter(names), &Field::name);
    return aggregation(input, std::move(grouping), names);
  }

 private:
  Plan domain() const {
    return distinct_rows(project(outer_, followed_by({}, correlation_.values)));
  }

  std::vector<ExprPtr> values_in(const Plan& pushed) const {
    const std::vector<ExprPtr> all = all_columns(pushed.schema()).values;
    return {all.end() - static_cast<std::ptrdiff_t>(count_), all.end()};
  }

  std::vector<ExprPtr> replaced(std::vector<ExprPtr> exprs,
                                const std::vector<ExprPtr>& values) const {
    for (ExprPtr& expr : exprs) {
      expr = expr ? correlation_.replaced(expr, values) : expr;
    }
    return exprs;
  }

  // Only the step of the result is of use.
  Plan in_rows(const Plan& plan, const Plan& input) const {
    return with_expressions(plan, replaced(expressions_of(plan), values_in(input)));
  }

  std::optional<Plan> without_domain(const Plan& input, std::vector<ExprPtr> conditions) const {
    std::vector<ExprPtr> values(count_);
    for (ExprPtr& condition : conditions) {
      for (std::size_t side = 0; side < 2 && equated(condition); ++side) {
        const ExprPtr own = condition->arguments[1 - side];
        const auto parameter = std::ranges::find(correlation_.parameters,
                                                 condition->arguments[side]->digest, &Expr::digest);
        const auto index = static_cast<std::size_t>(parameter - correlation_.parameters.begin());
        if (index < count_ && !values[index] && own->type == (*parameter)->type &&
            !correlation_.occurs_in(own)) {
          values[index] = own;
          condition = condition->shape == Expr::Shape::Same
                          ? bool_constant(true)
                          : applied("not", {applied("is null", {own})});
        }
      }
    }
    if (std::ranges::count(values, nullptr) != 0) {
      return std::nullopt;
    }
    return project(passing(input, Filter{replaced(conditions, values)}),
                   followed_by(all_columns(input.schema()), values));
  }

  Plan push(const Plan& plan, const Filter& step) const {
    if (const auto own = correlation_.occurs_in(plan.input())
                             ? std::nullopt
                             : without_domain(plan.input(), factored(step.conditions))) {
      return *own;
    }
    const Plan input = push(plan.input());
    return passing(input, in_rows(plan, input).step());
  }

  Plan push(const Plan& plan, const Project& step) const {
    const Plan input = push(plan.input());
    return project(input, followed_by({replaced(step.values, values_in(input)), plan.schema()},
                                      values_in(input)));
  }

  Plan push(const Plan& plan, const Aggregation& step) const {
    const std::size_t keys = step.grouping.keys.size();
    const std::size_t results = step.grouping.aggregates.size();
    if (keys == 0) {
      const Plan values = domain();
      std::vector<std::size_t> places = counting_from(count_, results);
      std::ranges::copy(counting_from(0, count_), std::back_inserter(places));
      return pick(with_aggregates(values, values_in(values), by_values(plan)), places);
    }
    const Plan input = push(plan.input());
    Grouping grouping = in_rows(plan, input).as<Aggregation>()->grouping;
    Schema schema = followed_by({}, values_in(input)).schema;
    const std::vector<ExprPtr> values = values_in(input);
    grouping.keys.insert(grouping.keys.begin(), values.begin(), values.end());
    schema.insert(schema.end(), plan.schema().begin(), plan.schema().end());
    std::vector<std::size_t> places = counting_from(count_, keys + results);
    std::ranges::copy(counting_from(0, count_), std::back_inserter(places));
    return pick(Plan(Aggregation{std::move(grouping)}, {input}, schema), places);
  }

  Plan push(const Plan& plan, const Window& /*step*/) const {
    const Plan input = push(plan.input());
    Window window = *in_rows(plan, input).as<Window>();
    for (const ExprPtr& value : values_in(input)) {
      window.order.keys.push_back({value->column});
    }
    return passing(input, std::move(window));
  }

  Plan push(const Plan& plan, const Sort& step) const { return passing(push(plan.input()), step); }
  Plan push(const Plan& plan, const Keep& /*step*/) const { return push(plan.input()); }

  Plan push(const Plan& plan, const Limit& step) const {
    const Plan input = push(plan.input());
    const Plan numbered = numbered_within(input, values_in(input));
    const ExprPtr number = column_expr(numbered.schema(), input.schema().size());
    const auto bound = [](std::uint64_t rows) {
      return int_constant(static_cast<std::int64_t>(std::min(rows, no_limit / 4)));
    };
    return first_columns(
        passing(numbered,
                Filter{{applied(">", {number, bound(step.offset)}),
                        applied("<=", {number,
                                       bound(step.offset + std::min(step.rows, no_limit / 4))})}}),
        input.schema().size());
  }

  Plan push(const Plan& plan, const Union& step) const {
    std::vector<Plan> inputs = plan.inputs();
    std::ranges::transform(inputs, inputs.begin(),
                           [this](const Plan& input) { return push(input); });
    return {step, inputs, followed_by(all_columns(plan.schema()), values_in(inputs[0])).schema};
  }

  // A side whose rows may stand alone needs the values, and so does one that uses them.
  Plan push(const Plan& plan, const Join& step) const {
    const bool on_right_side = step.keeps_right() || correlation_.occurs_in(plan.inputs()[1]);
    const bool on_left = step.keeps_left() || !step.gives_pairs() || !on_right_side ||
                         correlation_.occurs_in(plan.input());
    const Plan left = on_left ? push(plan.input()) : plan.input();
    const Plan right = on_right_side ? push(plan.inputs()[1]) : plan.inputs()[1];
    const std::size_t width = plan.input().schema().size();
    const auto place = [&](std::size_t column) {
      return column < width || !on_left ? column : column + count_;
    };
    std::vector<ExprPtr> conditions;
    std::vector<ExprPtr> values = values_in(on_left ? left : right);
    std::vector<ExprPtr> shown = values;
    for (std::size_t i = 0; on_right_side && i < count_; ++i) {
      const ExprPtr theirs = on_right(left, values_in(right)[i]);
      values[i] = on_left ? values[i] : theirs;
      shown[i] = step.kind == Join::Kind::Full ? applied("coalesce", {values[i], theirs})
                 : step.keeps_right()          ? theirs
                                               : values[i];
      if (on_left) {
        conditions.push_back(applied("is not distinct from", {values[i], theirs}));
      }
    }
    for (const ExprPtr& condition : conditions_of(plan)) {
      conditions.push_back(correlation_.replaced(moved(condition, place), values));
    }
    const Plan joined = step.is_free && step.kind == Join::Kind::Inner
                            ? join(left, right, {.conditions = conditions, .is_free = true})
                            : join_on(left, right, step, conditions);
    Selected selected{{}, plan.schema()};
    for (std::size_t i = 0; i < plan.schema().size(); ++i) {
      selected.values.push_back(column_expr(joined.schema(), place(i)));
    }
    return project(joined, followed_by(std::move(selected), shown));
  }

  template <class Other>
  Plan push(const Plan& /*plan*/, const Other& /*step*/) const {
    throw Error("quern's SQL lacks asof joins of rows that depend on an outer query");
  }

  const Correlation& correlation_;
  const Plan& outer_;
  std::size_t count_;
};

}  // namespace

bool Correlation::occurs_in(const ExprPtr& value) const {
  bool occurs = false;
  if (value && value->has_parameter) {
    rewrite(value, [&](const ExprPtr& part) {
      occurs = occurs || std::ranges::count(parameters, part->digest, &Expr::digest) != 0;
      return part->has_parameter && !occurs ? nullptr : part;
    });
  }
  return occurs;
}

bool Correlation::occurs_in(const Plan& plan) const {
  return !parameters.empty() && any_step(plan, [this](const Plan& step) {
    return std::ranges::any_of(expressions_of(step),
                               [this](const ExprPtr& value) { return occurs_in(value); });
  });
}

ExprPtr Correlation::replaced(const ExprPtr& value, const std::vector<ExprPtr>& others) const {
  return rewrite(value, [&](const ExprPtr& part) {
    const auto found = std::ranges::find(parameters, part->digest, &Expr::digest);
    return found != parameters.end() ? others[static_cast<std::size_t>(found - parameters.begin())]
           : part->has_parameter     ? nullptr
                                     : part;
  });
}

Correlation Correlation::used_by(const Plan& plan) const {
  Correlation used;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (Correlation{{parameters[i]}, {values[i]}}.occurs_in(plan)) {
      used.parameters.push_back(parameters[i]);
      used.values.push_back(values[i]);
    }
  }
  return used;
}

Plan for_all_values(const Plan& subquery, const Correlation& correlation, const Plan& outer) {
  return Unnester(correlation, outer).push(subquery);
}

Plan aggregated_by_values(const Plan& aggregation, const Correlation& correlation,
                          const Plan& outer) {
  return Unnester(correlation, outer).by_values(aggregation);
}

Plan with_aggregates(const Plan& rows, const std::vector<ExprPtr>& values, const Plan& groups) {
  const Plan marked =
      project(groups, followed_by(all_columns(groups.schema()), {bool_constant(true)}));
  const auto theirs = [&](std::size_t column) {
    return on_right(rows, column_expr(marked.schema(), column));
  };
  std::vector<ExprPtr> conditions(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    conditions[i] = applied("is not distinct from", {values[i], theirs(i)});
  }
  Selected selected = all_columns(rows.schema());
  for (std::size_t column = values.size();
       const Aggregate& aggregate : groups.as<Aggregation>()->grouping.aggregates) {
    const std::unique_ptr<Aggregator> empty = aggregate.make();
    empty->grow(1);
    Faults none;
    const ColumnPtr of_no_rows = finish(aggregate, *empty, 1, none);
    const ExprPtr result = theirs(column);
    selected.schema.push_back(groups.schema()[column++]);
    selected.values.push_back(
        of_no_rows->is_null(0)
            ? result
            : applied("case", {theirs(groups.schema().size()), result,
                               constant_expr(*of_no_rows, "its value for no rows")}));
  }
  return project(join_on(rows, marked, {Join::Kind::Left}, conditions), std::move(selected));
}

}  // namespace quern::detail
