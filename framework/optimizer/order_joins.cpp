// Takes inner joins apart into tables and conditions, and puts them together again: always the two
// parts next whose join is expected to be smallest, with the smaller one on the right.

#include <algorithm>
#include <bitset>
#include <numeric>

#include "expr/compose.h"
#include "optimizer/rules.h"
#include "plan/build.h"
#include "plan/estimates.h"
#include "plan/identity.h"
#include "plan/joins.h"

namespace quern::detail {
namespace {

constexpr std::size_t most_joined = 128;
using TableSet = std::bitset<most_joined>;

Plan with_joins_ordered(const Plan& plan);

bool is_free_inner(const Plan& plan) {
  const auto* join = plan.as<Join>();
  return join != nullptr && join->is_free && join->kind == Join::Kind::Inner;
}

bool only_picks(const Plan& plan) {
  const auto* project = plan.as<Project>();
  return project != nullptr && std::ranges::all_of(project->values, [](const ExprPtr& value) {
           return value && value->kind == Expr::Kind::Column;
         });
}

bool leads_to_join(const Plan& plan) {
  return is_free_inner(plan) || (only_picks(plan) && leads_to_join(plan.input()));
}

/// Joins that may be taken in any order. Their columns are numbered through all their tables.
class JoinGraph {
 public:
  explicit JoinGraph(const Plan& plan) : schema_(plan.schema()), shown_(add(plan)) {
    for (const ExprPtr& condition : factored(std::exchange(found_, {}))) {
      place_condition(condition);
    }
    // So that it does not matter in which order they were written.
    std::ranges::stable_sort(parts_, {}, [](const Part& part) {
      return std::pair(part.plan.rows(), digest_of_step(part.plan));
    });
  }

  Plan build() {
    while (parts_.size() > 1) {
      const auto [small, large] = best_pair();
      parts_[large] = joined(parts_[large], parts_[small]);
      parts_.erase(parts_.begin() + static_cast<std::ptrdiff_t>(small));
    }
    Selected selected{{}, schema_};
    for (const ExprPtr& value : shown_) {
      selected.values.push_back(in_columns(value, parts_[0].columns));
    }
    return project(parts_[0].plan, std::move(selected));
  }

 private:
  struct Part {
    Plan plan;
    TableSet tables;
    std::vector<std::size_t> columns;
  };

  struct Condition {
    ExprPtr expr;
    TableSet tables;
    /// Of an equality: the tables of each value.
    std::optional<std::array<TableSet, 2>> sides = {};
  };

  /// A value of one table that equalities tie to others.
  struct Key {
    ExprPtr value;
    TableSet table;
    double possible;
    std::size_t family;
  };

  /// What the conditions say of a join of two parts. The lesser is the better.
  struct Prospect {
    int looseness = 2;  // 0 with keys, 1 with other conditions
    double rows = 0;

    auto operator<=>(const Prospect&) const = default;
  };

  static ExprPtr in_columns(const ExprPtr& value, const std::vector<std::size_t>& columns) {
    return moved(value, [&](std::size_t column) {
      return static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
    });
  }

  // Gives the plan's columns.
  std::vector<ExprPtr> add(const Plan& plan) {
    if (!leads_to_join(plan) || joins_ + 1 == most_joined) {
      Part& part =
          parts_.emplace_back(Part{with_joins_ordered(plan), TableSet().set(parts_.size()), {}});
      std::vector<ExprPtr> values;
      for (const ExprPtr& value : all_columns(plan.schema()).values) {
        part.columns.push_back(table_of_.size());
        values.push_back(moved(value, [&](std::size_t) { return table_of_.size(); }));
        table_of_.push_back(parts_.size() - 1);
      }
      return values;
    }
    joins_ += is_free_inner(plan) ? 1U : 0U;
    std::vector<ExprPtr> values = add(plan.input());
    if (const auto* project = plan.as<Project>()) {
      std::vector<ExprPtr> picked = project->values;
      std::ranges::transform(picked, picked.begin(),
                             [&](const ExprPtr& value) { return values[value->column]; });
      return picked;
    }
    std::ranges::move(add(plan.inputs()[1]), std::back_inserter(values));
    for (const ExprPtr& condition : conditions_of(plan)) {
      found_.push_back(substitute(condition, values));
    }
    return values;
  }

  TableSet tables_in(const ExprPtr& value) const {
    TableSet tables;
    for (const std::size_t column : columns_in(value)) {
      tables.set(table_of_[column]);
    }
    return tables;
  }

  Part& part_of(const TableSet& table) { return *std::ranges::find(parts_, table, &Part::tables); }

  void place_condition(const ExprPtr& condition) {
    const TableSet tables = tables_in(condition);
    if (tables.count() <= 1) {
      Part& part = tables.none() ? parts_[0] : part_of(tables);
      part.plan = filter(part.plan, in_columns(condition, part.columns));
      return;
    }
    Condition& placed = conditions_.emplace_back(Condition{condition, tables});
    if (const auto values = equated(condition)) {
      placed.sides = {tables_in((*values)[0]), tables_in((*values)[1])};
      if (condition->shape == Expr::Shape::Equal && (*placed.sides)[0].count() == 1 &&
          (*placed.sides)[1].count() == 1) {
        const std::size_t kept = family_of((*values)[0]);
        const std::size_t merged = family_of((*values)[1]);
        for (Key& key : keys_) {
          key.family = key.family == merged ? kept : key.family;
        }
      }
    } else if (condition->shape == Expr::Shape::Or) {
      add_implied(*condition, tables);
    }
  }

  std::size_t family_of(const ExprPtr& value) {
    const auto known =
        std::ranges::find(keys_, value->digest, [](const Key& key) { return key.value->digest; });
    if (known != keys_.end()) {
      return known->family;
    }
    const Part& part = part_of(tables_in(value));
    keys_.push_back({value, part.tables,
                     possible_values(part.plan, in_columns(value, part.columns)), keys_.size()});
    return keys_.back().family;
  }

  // If each side of an `or` asks something of a table, that table can be filtered before the join.
  void add_implied(const Expr& choice, const TableSet& tables) {
    for (Part& part : parts_) {
      std::vector<ExprPtr> sides;
      for (std::size_t i = 0;
           i == sides.size() && i < choice.arguments.size() && (part.tables & tables).any(); ++i) {
        std::vector<ExprPtr> own = conjuncts(choice.arguments[i]);
        std::erase_if(own, [&](const ExprPtr& each) { return tables_in(each) != part.tables; });
        if (!own.empty()) {
          sides.push_back(all_hold(std::move(own)));
        }
      }
      if (sides.size() == choice.arguments.size()) {
        part.plan = filter(part.plan, in_columns(any_holds(std::move(sides)), part.columns));
      }
    }
  }

  // For each family that has keys in both parts, one of each.
  std::vector<std::array<const Key*, 2>> keys_between(const Part& a, const Part& b) const {
    std::vector<std::array<const Key*, 2>> pairs(keys_.size());
    for (const Key& key : keys_) {
      if ((key.table & (a.tables | b.tables)).any()) {
        pairs[key.family][(key.table & a.tables).any() ? 0 : 1] = &key;
      }
    }
    std::erase_if(pairs, [](const auto& pair) { return pair[0] == nullptr || pair[1] == nullptr; });
    return pairs;
  }

  static bool is_between(const TableSet& tables, const Part& a, const Part& b) {
    return (tables & ~(a.tables | b.tables)).none() && (tables & a.tables).any() &&
           (tables & b.tables).any();
  }

  // A family has as many values as its smallest table has rows, and several keys together have no
  // more than the tables on either side.
  Prospect prospect_of(const Part& a, const Part& b) const {
    const auto left = static_cast<double>(a.plan.rows());
    const auto right = static_cast<double>(b.plan.rows());
    Prospect prospect;
    double values = 1;
    std::array<double, 2> most = {1, 1};
    for (const auto& pair : keys_between(a, b)) {
      double fewest = pair[0]->possible;
      for (const Key& key : keys_) {
        fewest = key.family == pair[0]->family ? std::min(fewest, key.possible) : fewest;
      }
      values *= fewest;
      most = {std::max(most[0], pair[0]->possible), std::max(most[1], pair[1]->possible)};
      prospect.looseness = 0;
    }
    prospect.rows = left * right / std::min({values, most[0], most[1]});
    for (const Condition& condition : conditions_) {
      if (prospect.looseness != 0 && is_between(condition.tables, a, b)) {
        const bool is_key = condition.sides && !is_between((*condition.sides)[0], a, b) &&
                            !is_between((*condition.sides)[1], a, b);
        prospect = {is_key ? 0 : 1,
                    is_key ? std::max(left, right) : prospect.rows * selectivity(*condition.expr)};
      }
    }
    return prospect;
  }

  // The part with fewer rows is the first.
  std::pair<std::size_t, std::size_t> best_pair() const {
    std::optional<Prospect> best;
    std::pair<std::size_t, std::size_t> pair;
    for (std::size_t j = 1; j < parts_.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        if (const Prospect own = prospect_of(parts_[i], parts_[j]); !best || own < *best) {
          best = own;
          pair = parts_[j].plan.rows() < parts_[i].plan.rows() ? std::pair(j, i) : std::pair(i, j);
        }
      }
    }
    return pair;
  }

  Part joined(const Part& left, const Part& right) const {
    std::vector<std::size_t> columns = left.columns;
    columns.insert(columns.end(), right.columns.begin(), right.columns.end());
    std::vector<ExprPtr> conditions;
    std::vector<Digest> equal;
    for (const Condition& condition : conditions_) {
      if (is_between(condition.tables, left, right)) {
        conditions.push_back(in_columns(condition.expr, columns));
        if (condition.expr->shape == Expr::Shape::Equal) {
          equal.push_back((*equated(condition.expr))[0]->digest);
        }
      }
    }
    // What follows from equalities with a third table.
    for (const auto& pair : keys_between(left, right)) {
      if (std::ranges::none_of(keys_, [&](const Key& key) {
            return key.family == pair[0]->family &&
                   std::ranges::count(equal, key.value->digest) != 0;
          })) {
        conditions.push_back(in_columns(applied("=", {pair[0]->value, pair[1]->value}), columns));
      }
    }
    const auto rows = static_cast<std::uint64_t>(std::min(prospect_of(left, right).rows, 1e18));
    return {join_on(left.plan, right.plan, {.rows = rows}, conditions), left.tables | right.tables,
            columns};
  }

  std::vector<Part> parts_;
  std::vector<std::size_t> table_of_;  // by column
  std::vector<ExprPtr> found_;
  std::size_t joins_ = 0;
  std::vector<Condition> conditions_;
  std::vector<Key> keys_;
  Schema schema_;
  std::vector<ExprPtr> shown_;
};

// The left's order is what a reader expects, so the sides change places only for a clear gain.
Plan with_small_side_right(const Plan& plan) {
  constexpr std::uint64_t fewest_rows = 100'000;
  Join step = *plan.as<Join>();
  step.is_free = false;
  const Plan& left = plan.input();
  const Plan& right = plan.inputs()[1];
  if (!step.gives_pairs() || right.rows() < std::max(fewest_rows, 2 * left.rows())) {
    return plan.with(std::move(step));
  }
  std::vector<std::size_t> places(plan.schema().size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::rotate(places, places.begin() + std::ssize(right.schema()));
  for (ExprPtr& condition : step.conditions) {
    condition = moved(condition, [&](std::size_t column) { return places[column]; });
  }
  std::swap(step.left_keys, step.right_keys);
  step.kind = step.kind == Join::Kind::Full ? step.kind
              : step.keeps_left()           ? Join::Kind::Right
                                            : Join::Kind::Left;
  return pick(join(right, left, std::move(step)), places);  // NOLINT(*-suspicious-call-argument)
}

Plan with_joins_ordered(const Plan& plan) {
  if (is_free_inner(plan)) {
    return JoinGraph(plan).build();
  }
  std::vector<Plan> inputs = plan.inputs();
  std::ranges::transform(inputs, inputs.begin(), with_joins_ordered);
  const Plan own = plan.with_inputs(std::move(inputs));
  return own.as<Join>() != nullptr && own.as<Join>()->is_free ? with_small_side_right(own) : own;
}

}  // namespace

Plan order_joins(const Plan& plan) {
  const auto is_free = [](const Plan& step) {
    return step.as<Join>() != nullptr && step.as<Join>()->is_free;
  };
  return any_step(plan, is_free) ? with_joins_ordered(push_filters(plan)) : plan;
}

}  // namespace quern::detail
