#include "plan/identity.h"

#include <algorithm>

#include "plan/expressions.h"

namespace quern::detail {
namespace {

void add_keys(Digester& digester, const SortKeys& keys) {
  digester.add(keys.size());
  for (const SortKey& key : keys) {
    digester.add(key.column).add(key.descending).add(key.nulls_first);
  }
}

void add_order(Digester& digester, const SeriesOrder& order) {
  add_keys(digester, order.keys);
  add_keys(digester, order.along);
}

void add_grouping(Digester& digester, const Grouping& grouping) {
  for (const Aggregate& aggregate : grouping.aggregates) {
    digester.add(aggregate.operation).add(aggregate.arguments.size());
  }
}

// What it has besides its expressions and its schema.
void add_step(Digester& digester, const PlanStep& step) {
  digester.add(step.index());
  std::visit(
      Cases{[&](const Filter& filter) { digester.add(filter.reason); },
            [&](const Aggregation& groups) { add_grouping(digester, groups.grouping); },
            [&](const Watch& watch) { add_grouping(digester, watch.grouping); },
            [&](const Window& window) {
              add_order(digester.add(window.is_backward).add(window.most_rows), window.order);
              for (const SeriesColumn& column : window.columns) {
                digester.add(column.index).add(column.function.operation);
              }
            },
            [&](const Join& join) {
              digester.add(join.kind).add(join.left_keys).add(join.right_keys);
              digester.add(std::vector<char>(join.matches_null.begin(), join.matches_null.end()));
            },
            [&](const AsofJoin& join) {
              digester.add(join.left_keys).add(join.right_keys);
              digester.add(join.rule.takes_first)
                  .add(join.rule.is_strict)
                  .add(join.rule.tolerance.value_or(no_limit));
            },
            [&](const Sort& sort) { add_keys(digester, sort.keys); },
            [&](const Limit& limit) { digester.add(limit.rows).add(limit.offset); },
            [&](const Pipe& pipe) { digester.add(pipe.stretch).add(pipe.name).add(pipe.ranges); },
            [&](const Reduce& reduce) { add_order(digester.add(reduce.width), reduce.order); },
            [](const auto&) {}},
      step);
}

bool is_users_step(const PlanStep& step) {
  return std::visit(
      Cases{[](const Read& read) { return read.traits->is_users; },
            [](const MapRows&) { return true; }, [](const Reduce&) { return true; },
            [](const Aggregation& groups) {
              return std::ranges::any_of(groups.grouping.aggregates, &Aggregate::is_users);
            },
            [](const Window& window) {
              return std::ranges::any_of(window.columns, [](const SeriesColumn& column) {
                return column.function.is_users;
              });
            },
            [](const auto&) { return false; }},
      step);
}

}  // namespace

Digest digest_of_step(const Plan& plan) {
  Digester digester;
  add_step(digester.add(plan.schema()), plan.step());
  for (const ExprPtr& expr : expressions_of(plan)) {
    digester.add(expr ? expr->digest : Digest());
  }
  return digester.digest();
}

Digest digest_of(const Plan& plan) {
  Digester digester;
  digester.add(digest_of_step(plan));
  for (const Plan& input : plan.inputs()) {
    digester.add(digest_of(input));
  }
  return digester.digest();
}

bool holds_user_code(const Plan& plan) {
  return any_step(plan, [](const Plan& part) {
    return is_users_step(part.step()) ||
           std::ranges::any_of(expressions_of(part),
                               [](const ExprPtr& expr) { return expr && expr->calls_user; });
  });
}

}  // namespace quern::detail
