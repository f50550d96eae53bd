#include "plan/plan.h"

#include <algorithm>
#include <numeric>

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

std::uint64_t capped(long double rows) { return static_cast<std::uint64_t>(std::min(rows, 1e18L)); }

// With no statistics of columns, a filter keeps half, a group has ten rows, and a key is unique.
std::uint64_t rows_of(const PlanStep& step, const std::vector<Plan>& inputs) {
  const std::uint64_t first = inputs.empty() ? 0 : inputs.front().rows();
  const std::uint64_t last = inputs.empty() ? 0 : inputs.back().rows();
  const auto filtered = [](std::uint64_t rows, std::size_t conditions) {
    return rows >> std::min<std::size_t>(conditions, 8);
  };
  return std::visit(
      Cases{[&](const Read& read) { return filtered(read.traits->rows, read.conditions.size()); },
            [&](const Filter& filter) { return filtered(first, filter.conditions.size()); },
            [&](const Aggregation& groups) {
              return groups.grouping.keys.empty() ? 1 : first / 10 + 1;
            },
            [&](const Limit& limit) { return std::min(first, limit.rows); },
            [&](const Union&) {
              return capped(std::transform_reduce(inputs.begin(), inputs.end(), 0.0L, std::plus(),
                                                  [](const Plan& input) { return input.rows(); }));
            },
            [&](const Join& join) {
              if (join.kind == Join::Kind::Semi || join.kind == Join::Kind::Anti) {
                return filtered(first, 1);
              }
              return join.left_keys.empty() ? capped(static_cast<long double>(first) * last)
                                            : std::max(first, last);
            },
            [&](const auto&) { return first; }},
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
  node.rows = rows_of(node.step, node.inputs);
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
  return Plan(Node{step(), std::move(all), node_->schema, needs()});
}

bool any_step(const Plan& plan, const std::function<bool(const Plan&)>& test) {
  return test(plan) || std::ranges::any_of(
                           plan.inputs(), [&](const Plan& input) { return any_step(input, test); });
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
