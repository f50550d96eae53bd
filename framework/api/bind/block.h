#pragma once

// One selection from some rows. SQL's `select`, the clauses of a query and the steps of a Dataset
// are all ways to write it.

#include "api/bind/scope.h"

namespace quern::detail {

/// Series of the rows of each key.
struct Over {
  std::vector<Item> keys;
  std::vector<Item> along;
};

/// Its parts take effect in this order.
struct SelectBlock {
  enum class Groups : std::uint8_t {
    No,
    Yes,
    IfAggregated,  ///< in any clause, or if it has `having`
    ByAll,         ///< the keys are the columns that hold no aggregate
  };

  std::optional<Syntax> where = {};

  Groups groups = Groups::No;
  std::vector<Item> keys = {};
  /// The places among `keys` of those of each grouping set. Default: one set of all.
  std::vector<std::vector<std::size_t>> sets = {};
  std::optional<Syntax> having = {};

  /// Clauses "over", by name.
  std::vector<Item> windows = {};
  /// The window of the aggregates and series functions that have none. The rows come in its order.
  std::optional<Over> series = {};
  std::vector<Item> columns = {};
  std::optional<Syntax> qualify = {};

  bool is_distinct = false;
  std::vector<Item> distinct_on = {};
  /// A star stands for all columns.
  std::vector<Item> order = {};

  /// Outside SQL, each part sees what the one before gives: the keys come first among the columns,
  /// and in `qualify` and `order` a name is that of a selected column if it can be.
  bool is_of_steps = true;
};

Plan bind_block(Engine& engine, const Plan& rows, const Names& names, const SelectBlock& block,
                Surroundings* around = nullptr);

inline Plan bind_block(Engine& engine, const Plan& rows, const SelectBlock& block) {
  return bind_block(engine, rows, Names(rows.schema()), block);
}

}  // namespace quern::detail
