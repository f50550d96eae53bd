#include "plan/plan.h"

#include <algorithm>
#include <numeric>

#include "plan/estimates.h"

namespace quern::detail {
namespace {

bool is_column(const ExprPtr& value, std::size_t column) {
  return value && value->kind == Expr::Kind::Column && value->column == column;
}

// As far as the keys' columns are passed on.
SortKeys projected(const SortKeys& keys, const std::vector<ExprPtr>& values) {
  SortKeys kept;
  for (SortKey key : keys) {
    const auto place = std::ranges::find_if(
        values, [&](const ExprPtr& value) { return is_column(value, key.column); });
    if (place == values.end()) {
      break;
    }
    key.column = static_cast<std::size_t>(place - values.begin());
    kept.push_back(key);
  }
  return kept;
}

SortKeys order_of(const PlanStep& step, const std::vector<Plan>& inputs) {
  const auto as_input = [&] { return inputs[0].order(); };
  return std::visit(
      Cases{[&](const Filter&) { return as_input(); }, [&](const Limit&) { return as_input(); },
            [&](const Expect&) { return as_input(); }, [&](const Watch&) { return as_input(); },
            [&](const Keep&) { return as_input(); },
            [&](const Project& project) { return projected(as_input(), project.values); },
            [](const Aggregation& groups) { return leading_keys(groups.grouping.keys.size()); },
            [](const Reduce& reduce) { return leading_keys(reduce.order.keys.size()); },
            [](const Sort& sort) { return sort.keys; },
            [](const Window& window) {
              SortKeys keys = window.order.sort_keys(0, window.is_backward);
              keys.pop_back();
              return keys;
            },
            [](const auto&) { return SortKeys(); }},
      step);
}

}  // namespace

Plan::Plan(PlanStep step, std::vector<Plan> inputs, const Schema& schema)
    : Plan(Node{.step = std::move(step),
                .inputs = std::move(inputs),
                .schema = std::make_shared<const Schema>(schema),
                .needs = {std::vector<bool>(schema.size(), true)}}) {}

Plan::Plan(Node node) {
  node.order = order_of(node.step, node.inputs);
  node.rows = estimate_rows(node.step, node.inputs);
  for (const Plan& input : node.inputs) {
    node.steps = std::min(node.steps + input.steps(), no_limit / 2);
    node.height = std::max(node.height, input.height() + 1);
  }
  node_ = std::make_shared<const Node>(std::move(node));
}

Plan Plan::with(PlanStep step) const {
  return Plan(Node{std::move(step), inputs(), node_->schema, needs()});
}

Plan Plan::with(Needs needs) const {
  return Plan(Node{step(), inputs(), node_->schema, std::move(needs)});
}

Plan Plan::with_input(std::size_t index, Plan input) const {
  std::vector<Plan> all = inputs();
  all[index] = std::move(input);
  return with_inputs(std::move(all));
}

Plan Plan::with_inputs(std::vector<Plan> inputs) const {
  return Plan(Node{step(), std::move(inputs), node_->schema, needs()});
}

bool any_step(const Plan& plan, const std::function<bool(const Plan&)>& test) {
  return test(plan) || std::ranges::any_of(
                           plan.inputs(), [&](const Plan& input) { return any_step(input, test); });
}

void each_step(const Plan& plan, const std::function<void(const Plan&)>& visit) {
  for (const Plan& input : plan.inputs()) {
    each_step(input, visit);
  }
  visit(plan);
}

bool is_row_wise(const Plan& plan) {
  return plan.as<Filter>() != nullptr || plan.as<Project>() != nullptr ||
         plan.as<MapRows>() != nullptr || plan.as<Expect>() != nullptr ||
         plan.as<Watch>() != nullptr;
}

bool comes_from_scan(const Plan& plan) {
  return plan.as<Read>() != nullptr || (is_row_wise(plan) && comes_from_scan(plan.input()));
}

std::optional<PickedFrom> origin_of(const Plan& plan) {
  if (const auto* read = plan.as<Read>()) {
    PickedFrom origin{read, &plan.schema(), std::vector<std::size_t>(plan.schema().size())};
    std::iota(origin.columns.begin(), origin.columns.end(), 0);
    return origin;
  }
  const auto* project = plan.as<Project>();
  std::optional<PickedFrom> origin = project != nullptr ? origin_of(plan.input()) : std::nullopt;
  if (!origin) {
    return std::nullopt;
  }
  std::vector<std::size_t> columns;
  for (const ExprPtr& value : project->values) {
    if (!value || value->kind != Expr::Kind::Column) {
      return std::nullopt;
    }
    columns.push_back(origin->columns[value->column]);
  }
  origin->columns = std::move(columns);
  return origin;
}

}  // namespace quern::detail
