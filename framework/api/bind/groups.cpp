#include "api/bind/groups.h"

#include <fmt/format.h>

#include <numeric>

#include "expr/cast.h"
#include "expr/compose.h"
#include "kernels/parse_value.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

// All that is computed after a grouping.
std::vector<const Syntax*> later_parts(const SelectBlock& block) {
  std::vector<const Syntax*> parts;
  for (const std::vector<Item>* items :
       {&block.columns, &block.windows, &block.distinct_on, &block.order}) {
    std::ranges::transform(*items, std::back_inserter(parts),
                           [](const Item& item) { return &item.syntax; });
  }
  for (const std::optional<Syntax>* condition : {&block.having, &block.qualify}) {
    if (*condition) {
      parts.push_back(&**condition);
    }
  }
  return parts;
}

class GroupBinder {
 public:
  GroupBinder(Scope& rows, const SelectBlock& block, const std::vector<Item>& items)
      : rows_(rows), block_(block), items_(items) {}

  BoundGroups bind() {
    if (!block_.is_of_steps) {
      rows_.offer_aliases(items_);
    }
    for (const Item& key : rows_.names().expand_stars(block_.keys)) {
      places_.push_back(block_.is_of_steps ? add_step_key(key) : add_sql_key(key.syntax));
    }
    if (block_.groups == SelectBlock::Groups::ByAll) {
      add_all_keys();
    }
    rows_.offer_aliases({});
    for (const Syntax* part : later_parts(block_)) {
      add_aggregates(*part);
    }
    const Plan plan = block_.sets.empty()
                          ? Plan(Aggregation{grouping_}, {rows_.rows().plan()}, schema_)
                          : of_sets();
    BoundGroups groups{plan, grouping_.keys, written_keys_, {}};
    for (const auto& [place, column] : aggregates_) {
      groups.results[place] = column_expr(plan.schema(), column);
    }
    for (std::size_t i = 0; i < groupings_.size(); ++i) {
      groups.results[groupings_[i].first] =
          block_.sets.empty() ? int_constant(0) : column_expr(plan.schema(), schema_.size() + i);
    }
    return groups;
  }

 private:
  using Place = std::pair<const Script*, std::size_t>;

  std::size_t add_key(const ExprPtr& value, const Item& item) {
    grouping_.keys.push_back(value);
    schema_.push_back(value->field(rows_.name_of(item)));
    written_keys_.push_back(item);
    return schema_.size() - 1;
  }

  std::size_t add_step_key(const Item& key) {
    return add_key(key.alias.empty() ? rows_.bind_key(key.syntax) : rows_.bind(key.syntax), key);
  }

  std::size_t add_once(const ExprPtr& value, const Item& item) {
    const auto known = std::ranges::find(grouping_.keys, value->digest, &Expr::digest);
    return known != grouping_.keys.end() && !value->constant
               ? static_cast<std::size_t>(known - grouping_.keys.begin())
               : add_key(value, item);
  }

  // The place or the alias of a selected column, unless the rows have a column of that name.
  std::optional<std::size_t> selected_as(const Syntax& key) {
    return key.kind == Syntax::Kind::Name && rows_.names().find(key) == nullptr
               ? rows_.find_alias(key)
               : place_among(key, items_.size());
  }

  std::size_t add_sql_key(const Syntax& key) {
    const std::optional<std::size_t> item = selected_as(key);
    return item ? add_once(rows_.bind_selected(*item), items_[*item])
                : add_once(rows_.bind_key(key), {key, ""});
  }

  // Whether it is computed after the grouping, itself or by way of an alias.
  bool comes_later(const Syntax& syntax, const std::vector<bool>& earlier_ones) {
    return any_part(syntax, [&](const Syntax& part) {
      const std::size_t none = earlier_ones.size();
      const std::size_t alias =
          part.kind == Syntax::Kind::Name && !part.column ? selected_as(part).value_or(none) : none;
      return rows_.engine().is_aggregate(part) || rows_.engine().is_series_function(part) ||
             (alias < none && earlier_ones[alias]);
    });
  }

  void add_all_keys() {
    std::vector<bool> is_later;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      is_later.push_back(comes_later(items_[i].syntax, is_later));
      if (const ExprPtr value = is_later.back() ? nullptr : rows_.bind_selected(i);
          value && !value->constant) {
        add_once(value, items_[i]);
      }
    }
  }

  void add_aggregates(const Syntax& syntax) {
    if (syntax.is_call("grouping") && !rows_.engine().functions().contains("grouping")) {
      add_grouping(syntax);
    } else if (is_plain_aggregate(rows_.engine(), syntax)) {
      aggregates_.emplace_back(place_of_call(syntax), add_aggregate(syntax));
    } else {
      for (const std::vector<Syntax>* parts : {&syntax.arguments, &syntax.clauses}) {
        std::ranges::for_each(*parts, [this](const Syntax& part) { add_aggregates(part); });
      }
    }
  }

  std::size_t add_aggregate(const Syntax& call) {
    std::vector<Aggregate>& all = grouping_.aggregates;
    Aggregate aggregate = bind_aggregate(rows_, call);
    if (std::ranges::any_of(aggregate.arguments, &Expr::has_parameter) &&
        std::ranges::all_of(aggregate.arguments,
                            [](const ExprPtr& value) { return columns_in(value).empty(); })) {
      throw call.point_at(
          Error("quern's SQL lacks aggregates of an outer query's columns within a subquery",
                "compute it in a query of its own, and select from that"));
    }
    const auto same = std::ranges::find_if(
        all, [&](const Aggregate& known) { return is_same_call(known, aggregate); });
    if (same != all.end()) {
      return grouping_.keys.size() + static_cast<std::size_t>(same - all.begin());
    }
    const ExprPtr result = column_expr({{call.written(), aggregate.type}}, 0);
    schema_.push_back(passing_on(result, call.text, aggregate.arguments)->field(call.written()));
    all.push_back(std::move(aggregate));
    return schema_.size() - 1;
  }

  void add_grouping(const Syntax& call) {
    constexpr std::size_t most = 62;
    Call(call, std::vector<ExprPtr>(call.arguments.size(), int_constant(0))).expect_count(1, most);
    std::vector<std::size_t> keys;
    rows_.offer_aliases(items_);
    for (const Syntax& argument : call.arguments) {
      const std::optional<std::size_t> item = selected_as(argument);
      const ExprPtr value = item ? rows_.bind_selected(*item) : rows_.bind(argument);
      const auto key = std::ranges::find(grouping_.keys, value->digest, &Expr::digest);
      if (key == grouping_.keys.end()) {
        throw argument.point_at(Error("grouping takes keys of the group by"));
      }
      keys.push_back(static_cast<std::size_t>(key - grouping_.keys.begin()));
    }
    rows_.offer_aliases({});
    groupings_.emplace_back(place_of_call(call), std::move(keys));
  }

  // Each set is a grouping of its own, of rows that are computed once.
  Plan of_sets() {
    GrowingRows& rows = rows_.rows();
    Grouping of_columns = grouping_;
    const auto make_columns = [&](std::vector<ExprPtr>& values) {
      std::ranges::transform(values, values.begin(), [&](const ExprPtr& value) {
        return rows.column(rows.column_for(value));
      });
    };
    make_columns(of_columns.keys);
    for (Aggregate& aggregate : of_columns.aggregates) {
      make_columns(aggregate.arguments);
    }
    const Plan input = block_.sets.size() > 1 ? passing(rows.plan(), Keep()) : rows.plan();
    std::vector<Plan> all;
    for (const std::vector<std::size_t>& set : block_.sets) {
      std::vector<bool> has_key(grouping_.keys.size());
      std::ranges::for_each(set, [&](std::size_t key) { has_key[places_[key]] = true; });
      all.push_back(of_set(input, of_columns, has_key));
    }
    const Schema schema = all[0].schema();
    return {Union(), std::move(all), schema};
  }

  Plan of_set(const Plan& input, const Grouping& all, const std::vector<bool>& has_key) const {
    Grouping own{{}, all.aggregates};
    Schema schema;
    Selected selected{{}, schema_};
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      const bool is_present = i >= has_key.size() || has_key[i];
      if (is_present) {
        schema.push_back(schema_[i]);
      }
      if (i < has_key.size() && has_key[i]) {
        own.keys.push_back(all.keys[i]);
      }
      selected.values.push_back(is_present ? column_expr(schema, schema.size() - 1)
                                           : null_constant(schema_[i].type));
    }
    for (const auto& [place, keys] : groupings_) {
      const auto add_bit = [&](std::int64_t bits, std::size_t key) {
        return 2 * bits + (has_key[key] ? 0 : 1);
      };
      selected.values.push_back(
          int_constant(std::accumulate(keys.begin(), keys.end(), std::int64_t{0}, add_bit)));
      selected.schema.push_back({"grouping", Type::Int64});
    }
    return project(Plan(Aggregation{std::move(own)}, {input}, schema), std::move(selected));
  }

  Scope& rows_;
  const SelectBlock& block_;
  const std::vector<Item>& items_;
  Grouping grouping_;
  Schema schema_;
  std::vector<Item> written_keys_;
  std::vector<std::size_t> places_;  // of the block's keys among the bound ones
  std::vector<std::pair<Place, std::size_t>> aggregates_;
  std::vector<std::pair<Place, std::vector<std::size_t>>> groupings_;
};

}  // namespace

bool is_plain_aggregate(const Engine& engine, const Syntax& syntax) {
  return engine.is_aggregate(syntax) && syntax.clause("over") == nullptr;
}

bool has_aggregate(const Engine& engine, const Syntax& syntax) {
  return any_part(syntax, [&](const Syntax& part) { return is_plain_aggregate(engine, part); });
}

bool is_grouped(const Engine& engine, const SelectBlock& block) {
  if (block.groups == SelectBlock::Groups::No || block.groups == SelectBlock::Groups::Yes) {
    return block.groups == SelectBlock::Groups::Yes;
  }
  const auto has_name = [](const Item& item) {
    return any_part(item.syntax, [](const Syntax& part) {
      return part.kind == Syntax::Kind::Name || part.kind == Syntax::Kind::Star;
    });
  };
  return block.having ||
         (block.groups == SelectBlock::Groups::ByAll &&
          std::ranges::any_of(block.columns, has_name)) ||
         std::ranges::any_of(later_parts(block),
                             [&](const Syntax* part) { return has_aggregate(engine, *part); });
}

BoundGroups bind_groups(Scope& rows, const SelectBlock& block, const std::vector<Item>& items) {
  return GroupBinder(rows, block, items).bind();
}

std::optional<std::size_t> place_among(const Syntax& key, std::size_t count) {
  const auto number = key.kind == Syntax::Kind::Number ? parse_integer(key.text) : std::nullopt;
  const bool is_place = number && *number >= 1 && std::cmp_less_equal(*number, count);
  if (number && !is_place && key.source->is_sql) {
    throw key.point_at(
        Error(fmt::format("there is no column {}: the selection has {}", *number, count)));
  }
  return is_place ? std::optional(static_cast<std::size_t>(*number - 1)) : std::nullopt;
}

}  // namespace quern::detail
