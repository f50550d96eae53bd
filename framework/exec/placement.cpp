#include "exec/placement.h"

#include <numeric>

#include "optimizer/rules.h"

namespace quern::detail {
namespace {

// A split that is larger than this leaves threads idle, and a shuffle does better.
bool can_split_by(const SourceTraits& traits, std::size_t column, const Engine& engine) {
  constexpr std::uint64_t most_rows = 4 << 20;
  return traits.order && traits.order->column == column &&
         traits.order->whole_value_rows <= most_rows &&
         traits.order->whole_value_bytes <= engine.settings().memory / 8 / engine.most_threads();
}

// The plan with splits that hold whole values of `column`, ascending, if it can have such.
std::optional<Plan> split_by(const Plan& plan, std::size_t column, const Engine& engine) {
  using Result = std::optional<Plan>;
  const auto below = [&](std::size_t theirs) {
    const Result input = split_by(plan.input(), theirs, engine);
    return input ? Result(plan.with_input(0, *input)) : std::nullopt;
  };
  return std::visit(
      Cases{
          [&](const Read& read) {
            Read by_key = read;
            by_key.is_split_by_key = true;
            return can_split_by(*read.traits, column, engine) ? Result(plan.with(std::move(by_key)))
                                                              : std::nullopt;
          },
          [&](const Project& project) {
            const ExprPtr& value = project.values[column];
            return value && value->kind == Expr::Kind::Column ? below(value->column) : std::nullopt;
          },
          [&](const Filter&) { return below(column); },
          [&](const Expect&) { return below(column); }, [&](const Watch&) { return below(column); },
          [&](const Aggregation& groups) {
            return groups.is_local && column == 0 ? Result(plan) : std::nullopt;
          },
          [&](const Window& window) {
            return window.is_local && column == window.order.keys[0].column ? Result(plan)
                                                                            : std::nullopt;
          },
          [](const auto&) { return Result(); }},
      plan.step());
}

template <class Kind>
Plan local_if_split_by(const Plan& plan, Kind step, const SortKeys& keys, const Engine& engine) {
  const std::optional<Plan> input = !keys.empty() && !keys[0].descending && !keys[0].nulls_first
                                        ? split_by(plan.input(), keys[0].column, engine)
                                        : std::nullopt;
  step.is_local = true;
  return input ? plan.with(std::move(step)).with_input(0, *input) : plan;
}

/// Rows that are stored in pieces, each sorted by the first of some keys.
struct SortedPieces {
  Bounds bounds;  // of the keys
  std::vector<std::uint64_t> rows;
};

std::optional<SortedPieces> sorted_pieces(const Plan& plan, std::vector<std::size_t> keys) {
  const std::optional<PickedFrom> origin = origin_of(plan);
  if (!origin || keys.empty()) {
    return std::nullopt;
  }
  for (std::size_t& key : keys) {
    key = origin->columns[key];
  }
  const std::optional<StoredOrder>& order = origin->read->traits->order;
  if (!order || order->column != keys[0]) {
    return std::nullopt;
  }
  return SortedPieces{
      {pick_columns(order->bounds.least, keys), pick_columns(order->bounds.greatest, keys)},
      order->rows};
}

// The right is too large to broadcast, and looking up each piece of the left would not read it many
// times over.
bool suits_look_up(Engine& engine, const SortedPieces& left, const SortedPieces& right) {
  constexpr std::uint64_t row_bytes = 32;
  constexpr std::uint64_t most_passes = 4;
  constexpr std::size_t most_samples = 256;
  const std::uint64_t rows = std::reduce(right.rows.begin(), right.rows.end());
  const std::size_t step = left.rows.size() / most_samples + 1;
  std::uint64_t read = 0;
  for (std::size_t ours = 0; ours < left.rows.size(); ours += step) {
    for (std::size_t theirs = 0; theirs < right.rows.size(); ++theirs) {
      read += overlap(left.bounds, ours, right.bounds, theirs) ? right.rows[theirs] * step : 0;
    }
  }
  return rows * row_bytes > engine.workspace().table_bytes && read <= most_passes * rows;
}

Plan placed_join(const Plan& plan, Join step, Engine& engine) {
  const auto left = sorted_pieces(plan.inputs()[0], step.left_keys);
  const auto right = sorted_pieces(plan.inputs()[1], step.right_keys);
  step.looks_up = left && right && !step.keeps_right() &&
                  std::ranges::count(step.matches_null, true) == 0 &&
                  suits_look_up(engine, *left, *right);
  return plan.with(std::move(step));
}

}  // namespace

Plan place(const Plan& plan, Engine& engine) {
  return bottom_up(plan, [&](const Plan& part) {
    return std::visit(
        Cases{[&](const Aggregation& groups) {
                const std::vector<ExprPtr>& keys = groups.grouping.keys;
                return keys.empty() || keys[0]->kind != Expr::Kind::Column
                           ? part
                           : local_if_split_by(part, groups, {{keys[0]->column}}, engine);
              },
              [&](const Window& window) {
                return local_if_split_by(part, window, window.order.keys, engine);
              },
              [&](const Sort& sort) {
                return sort.is_for_sink ? part : local_if_split_by(part, sort, sort.keys, engine);
              },
              [&](const Join& join) { return placed_join(part, join, engine); },
              [&](const auto&) { return part; }},
        part.step());
  });
}

}  // namespace quern::detail
