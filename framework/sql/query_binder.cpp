#include "sql/query_binder.h"

#include <fmt/format.h>

#include "api/bind/steps.h"
#include "columns/names.h"
#include "optimizer/rules.h"
#include "plan/build.h"
#include "sql/subquery.h"

namespace quern::detail {
namespace {

constexpr std::size_t max_query_depth = 128;
constexpr std::size_t max_plan_height = 2000;
constexpr std::uint64_t max_plan_steps = 50'000;

const Syntax& without_nots(const Syntax& condition, bool& outcome) {
  const Syntax* inner = &condition;
  for (; inner->is_call("not"); inner = inner->arguments.data()) {
    outcome = !outcome;
  }
  return *inner;
}

}  // namespace

QueryBinder QueryBinder::within(const QueryBinder& parent, Outer* outer) {
  QueryBinder inner(parent.state_, parent.views_);
  inner.parent_ = &parent;
  inner.outer_ = outer;
  return inner;
}

void expect_modest(const Plan& plan, const Syntax& place) {
  if (plan.steps() > max_plan_steps || plan.height() > max_plan_height) {
    throw place.point_at(
        Error(fmt::format("the query takes more than the limit of {} steps, or of {} in a row",
                          max_plan_steps, max_plan_height),
              "write a part of it to a file with copy, and read that"));
  }
}

Plan QueryBinder::bind(const Query& query) {
  if (++state_.depth > max_query_depth) {
    throw query.place.point_at(Error(
        fmt::format("queries and views are nested deeper than the limit of {}", max_query_depth)));
  }
  QueryBinder own = within(*this, outer_);
  for (const CommonTable& table : query.with) {
    Plan rows = renamed(own.bind(*table.query), table.alias.columns);
    if (!own.common_tables_.emplace(lower(table.alias.name), std::move(rows)).second) {
      throw table.place.point_at(Error("with has this name twice"));
    }
  }
  Plan plan = std::visit([&](const auto& body) { return own.bind(body); }, query.body);
  --state_.depth;
  expect_modest(plan, query.place);
  return plan;
}

Plan QueryBinder::of_view(const View& view) {
  auto [known, is_new] = state_.views.try_emplace(&view);
  if (is_new) {
    known->second = renamed(QueryBinder(state_, views_).bind(*view.query), view.view.columns);
  }
  return known->second ? *known->second
                       : throw view.place.point_at(
                             Error("this view is made of itself", "give the new one another name"));
}

std::uint64_t QueryBinder::count_of(const Syntax& syntax) const {
  const Schema none;
  const ExprPtr count = state_.engine.row_binder(none).bind(syntax);
  if (!count->constant || count->type != Type::Int64 || count->constant->is_null(0) ||
      count->constant->ints()[0] < 0) {
    throw syntax.point_at(Error("a number of rows is a whole number, from 0"));
  }
  return static_cast<std::uint64_t>(count->constant->ints()[0]);
}

Plan QueryBinder::bind(const Select& select) {
  const Relation from =
      select.from ? bind(*select.from) : Relation{constant_rows(Batch(1), {}), {}};
  const Plan rows = bind_block(state_.engine, from.plan, from.names, select.block, this);
  return !select.limit && !select.offset
             ? rows
             : passing(rows, Limit{select.limit ? count_of(*select.limit) : no_limit,
                                   select.offset ? count_of(*select.offset) : 0});
}

Plan QueryBinder::bind(const SetOperation& operation) {
  std::vector<Plan> sides;
  std::uint64_t steps = 0;
  for (const QueryPtr& side : operation.sides) {
    sides.push_back(without_hidden(bind(*side)));
    if (const std::size_t width = sides.back().schema().size(); width != sides[0].schema().size()) {
      throw side->place.point_at(
          Error(fmt::format("the sides of this {} have {} and {} columns", operation.place.text,
                            sides[0].schema().size(), width)));
    }
    steps += sides.back().steps();
    if (steps > max_plan_steps) {
      break;  // which the caller refuses
    }
  }
  try {
    return combine_sets(operation, std::move(sides));
  } catch (const Error& error) {
    throw operation.place.point_at(error);
  }
}

// Rows of constants are computed at once, and others are each a select.
Plan QueryBinder::bind(const Values& values) {
  const Plan one_row = constant_rows(Batch(1), {});
  const Names no_names;
  const std::size_t width = values.rows[0].size();
  Scope scope(state_.engine, one_row, no_names, this);
  std::vector<std::vector<ExprPtr>> columns(width);
  for (const std::vector<Syntax>& row : values.rows) {
    if (row.size() != width) {
      throw row[0].point_at(
          Error(fmt::format("this row has {} values, and the first has {}", row.size(), width)));
    }
    for (std::size_t i = 0; i < width; ++i) {
      columns[i].push_back(scope.bind(row[i]));
    }
  }
  Schema schema;
  bool are_constant = true;
  for (std::vector<ExprPtr>& column : columns) {
    Syntax place = values.rows[0][schema.size()];
    place.arguments.clear();
    Call all(place, column);
    schema.push_back({fmt::format("col{}", schema.size()), all.unify()});
    column = all.arguments();
    are_constant = are_constant && std::ranges::count(column, nullptr, &Expr::constant) == 0;
  }
  if (are_constant) {
    Batch rows(values.rows.size());
    for (const std::vector<ExprPtr>& column : columns) {
      Column all(column[0]->type);
      std::ranges::for_each(column,
                            [&](const ExprPtr& value) { all.append(*value->constant, 0, 1); });
      rows.add(std::move(all));
    }
    return constant_rows(rows, schema);
  }
  std::vector<Plan> rows;
  for (std::size_t row = 0; row < values.rows.size(); ++row) {
    Selected selected{{}, schema};
    std::ranges::for_each(columns,
                          [&](const auto& column) { selected.values.push_back(column[row]); });
    rows.push_back(project(scope.rows().plan(), std::move(selected)));
  }
  return {Union(), std::move(rows), schema};
}

ExprPtr QueryBinder::outer_column(const Syntax& name) {
  if (outer_ == nullptr) {
    return nullptr;
  }
  const ExprPtr value = outer_->scope.own_column(name);
  if (!value) {
    return outer_->scope.around()->outer_column(name);
  }
  Correlation& correlation = outer_->correlation;
  const auto known = std::ranges::find(correlation.values, value->digest, &Expr::digest);
  if (known != correlation.values.end()) {
    return correlation.parameters[static_cast<std::size_t>(known - correlation.values.begin())];
  }
  correlation.values.push_back(value);
  return correlation.parameters.emplace_back(
      parameter_expr(value->field(name.written()), state_.parameters++));
}

ExprPtr QueryBinder::value_of(const Syntax& subquery, Scope& scope) {
  if (const auto known = computed_.find(place_of_call(subquery)); known != computed_.end()) {
    return known->second;
  }
  Outer outer{scope};
  const Plan plan = without_hidden(within(*this, &outer).bind(*subquery.query));
  ExprPtr value = Subquery(subquery, plan, outer.correlation, scope).value();
  expect_modest(scope.rows().plan(), subquery);
  return value;
}

bool QueryBinder::filter_by(const Syntax& condition, Scope& scope) {
  bool outcome = true;
  const Syntax& subquery = without_nots(condition, outcome);
  if (subquery.kind != Syntax::Kind::Subquery ||
      (subquery.text != "exists" && (subquery.text != "=" || !outcome))) {
    return false;
  }
  Outer outer{scope};
  const Plan plan = without_hidden(within(*this, &outer).bind(*subquery.query));
  Subquery(subquery, plan, outer.correlation, scope).filter(outcome);
  expect_modest(scope.rows().plan(), subquery);
  return true;
}

Plan bind_query(Engine& engine, const Query& query, const Views& views, Catalog& catalog) {
  StatementState state{engine, catalog};
  return order_joins(QueryBinder(state, views).bind(query));
}

}  // namespace quern::detail
