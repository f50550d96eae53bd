#pragma once

// Turns the parsed steps of a Dataset into those of a plan.

#include <vector>

#include "api/binding.h"
#include "quern/dataset.h"

namespace quern::detail {

bool has_aggregate(Engine& engine, const std::vector<Item>& columns);

/// With aggregates among the columns, the result is one row.
Plan bind_select(Engine& engine, Plan input, const std::vector<Item>& columns);

Plan bind_groups(Engine& engine, Plan input, const std::vector<Item>& keys,
                 const std::vector<Item>& columns);

/// Each of `aggregates` is a call of one, or `*`.
Grouping bind_grouping(Engine& engine, const Schema& schema, const std::vector<Item>& keys,
                       const std::vector<Item>& aggregates);

Plan bind_order(Engine& engine, Plan input, const std::vector<Item>& keys);

struct Over {
  std::vector<Item> keys;
  std::vector<Item> along;
};

/// Either text may be empty.
Over parse_over(std::string_view keys, std::string_view along);

Plan bind_series(Engine& engine, Plan input, const Over& over, const std::vector<Item>& columns);
Plan bind_reduce(Engine& engine, Plan input, const Over& over, Schema results,
                 ReduceFunction function);

Plan bind_join(Plan left, Plan right, const std::vector<Item>& keys, JoinKind kind);

/// The last of `keys` is the time.
Plan bind_asof_join(Engine& engine, Plan left, Plan right, const std::vector<Item>& keys,
                    const AsofOptions& options);

Plan bind_union(Plan first, Plan second);

}  // namespace quern::detail
