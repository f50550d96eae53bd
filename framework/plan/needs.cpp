#include "plan/needs.h"

#include <algorithm>

namespace quern::detail {
namespace {

void mark_grouping(const Grouping& grouping, std::vector<bool>& used) {
  mark_columns(grouping.keys, used);
  for (const Aggregate& aggregate : grouping.aggregates) {
    mark_columns(aggregate.arguments, used);
  }
}

void mark_keys(const SortKeys& keys, std::vector<bool>& used) {
  for (const SortKey& key : keys) {
    used[key.column] = true;
  }
}

bool goes_by_order(const Grouping& grouping) {
  return std::ranges::any_of(grouping.aggregates, &Aggregate::needs_order);
}

std::vector<bool> columns_of_pairs(const Plan& plan) {
  const Join& join = *plan.as<Join>();
  const std::size_t width = plan.input().schema().size();
  std::vector<bool> used = plan.needs().columns;
  used.resize(join.gives_pairs() ? used.size() : width);
  used.resize(width + plan.inputs()[1].schema().size());
  mark_columns(join.conditions, used);
  return used;
}

// Turns `wanted` into what the functions that it calls for need as input.
std::vector<const SeriesColumn*> functions_for(const Window& window, std::vector<bool>& wanted) {
  std::vector<const SeriesColumn*> needed;
  for (auto column = window.columns.rbegin(); column != window.columns.rend(); ++column) {
    if (wanted[column->index]) {
      wanted[column->index] = false;
      mark_columns(column->function.arguments, wanted);
      needed.insert(needed.begin(), &*column);
    }
  }
  return needed;
}

}  // namespace

std::vector<bool> columns_needed(const Plan& plan, std::size_t input) {
  const std::vector<bool>& own = plan.needs().columns;
  const std::size_t width = plan.inputs()[input].schema().size();
  std::vector<bool> used(width);
  const auto joins = [&](const auto& join, const std::vector<bool>& of_both) {
    const auto first = static_cast<std::ptrdiff_t>(input == 0 ? 0 : plan.input().schema().size());
    std::copy_n(of_both.begin() + first, width, used.begin());
    for (const std::size_t key : input == 0 ? join.left_keys : join.right_keys) {
      used[key] = true;
    }
  };
  std::visit(Cases{[&](const Filter& filter) {
                     used = own;
                     mark_columns(filter.conditions, used);
                   },
                   [&](const Project& project) {
                     for (std::size_t i = 0; i < own.size(); ++i) {
                       if (own[i] && project.values[i]) {
                         mark_columns(*project.values[i], used);
                       }
                     }
                   },
                   [&](const Aggregation& groups) { mark_grouping(groups.grouping, used); },
                   [&](const Window& window) {
                     used = own;
                     functions_for(window, used);
                     mark_keys(window.order.keys, used);
                     mark_keys(window.order.along, used);
                   },
                   [&](const Join& join) { joins(join, columns_of_pairs(plan)); },
                   [&](const AsofJoin& join) { joins(join, own); },
                   [&](const Sort& sort) {
                     used = own;
                     mark_keys(sort.keys, used);
                   },
                   [&](const Keep& keep) {
                     used = (keep.is_unified ? plan.input() : plan).needs().columns;
                   },
                   [&](const MapRows&) { used.flip(); }, [&](const Reduce&) { used.flip(); },
                   [&](const Pipe&) { used.flip(); },
                   [&](const Expect& expect) {
                     used = own;
                     mark_columns(*expect.condition, used);
                     mark_columns(expect.shown, used);
                   },
                   [&](const Watch& watch) {
                     used = own;
                     mark_grouping(watch.grouping, used);
                   },
                   [&](const auto&) { used = own; }},
             plan.step());
  return used;
}

// A step that sorts breaks ties by the order of its input.
bool order_needed(const Plan& plan, std::size_t input) {
  if (const auto* groups = plan.as<Aggregation>()) {
    return goes_by_order(groups->grouping);
  }
  if (const auto* watch = plan.as<Watch>(); watch != nullptr && goes_by_order(watch->grouping)) {
    return true;
  }
  const auto* join = plan.as<Join>();
  if (join != nullptr && input == 1 && !join->gives_pairs()) {
    return false;
  }
  const bool keeps_order = is_row_wise(plan) || plan.as<Union>() != nullptr ||
                           plan.as<Keep>() != nullptr || join != nullptr;
  return !keeps_order || plan.needs().order;
}

// Only of a step that gives at least a row for each, in their order, or else none at all.
std::uint64_t rows_needed(const Plan& plan, std::size_t input) {
  if (const auto* limit = plan.as<Limit>()) {
    return limit->offset + std::min({limit->rows, plan.needs().limit, no_limit - limit->offset});
  }
  const auto* join = plan.as<Join>();
  const bool keeps_joined =
      join != nullptr &&
      (join->kind == Join::Kind::Inner
           ? join->left_keys.empty() && join->conditions.empty()
           : input == 0 && (join->kind == Join::Kind::Left || join->kind == Join::Kind::Mark));
  const bool keeps_each = plan.as<Project>() != nullptr || plan.as<Expect>() != nullptr ||
                          plan.as<Watch>() != nullptr || plan.as<Union>() != nullptr ||
                          keeps_joined;
  return keeps_each ? plan.needs().limit : no_limit;
}

std::vector<const SeriesColumn*> functions_needed(const Plan& plan) {
  std::vector<bool> wanted = plan.needs().columns;
  return functions_for(*plan.as<Window>(), wanted);
}

ScanRequest request_of(const Plan& plan, Host& host) {
  const Read& read = *plan.as<Read>();
  std::vector<bool> columns = plan.needs().columns;
  mark_columns(read.conditions, columns);
  return {host,

          read.conditions,
          std::move(columns),
          plan.needs().limit,
          plan.needs().order,
          read.is_split_by_key};
}

}  // namespace quern::detail
