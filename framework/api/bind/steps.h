#pragma once

// The steps of a Dataset that are no selection.

#include "api/bind/block.h"
#include "quern/dataset.h"

namespace quern::detail {

/// Either text may be empty.
Over parse_over(std::string_view keys, std::string_view along);

Plan bind_order(Engine& engine, const Plan& input, std::vector<Item> keys);

/// Each of `aggregates` is a call of one, or `*`.
Grouping bind_grouping(Engine& engine, const Plan& input, const std::vector<Item>& keys,
                       const std::vector<Item>& aggregates);

Plan bind_reduce(Engine& engine, const Plan& input, const Over& over, Schema results,
                 ReduceFunction function);

Plan bind_join(Plan left, Plan right, const std::vector<Item>& keys, JoinKind kind);
/// The last of `keys` is the time.
Plan bind_asof_join(Engine& engine, Plan left, Plan right, const std::vector<Item>& keys,
                    const AsofOptions& options);

/// Columns go by name.
Plan bind_union(Plan first, Plan second);
/// They go by place, and have the first input's names. Each input has as many, and none hidden.
std::vector<Plan> with_common_types(std::vector<Plan> inputs);

}  // namespace quern::detail
