#pragma once

#include "api/bind/block.h"

namespace quern::detail {

/// Whether it is a call of an aggregate with no window.
bool is_plain_aggregate(const Engine& engine, const Syntax& syntax);
bool has_aggregate(const Engine& engine, const Syntax& syntax);
bool is_grouped(const Engine& engine, const SelectBlock& block);

/// With its clauses, but for "over".
Aggregate bind_aggregate(Scope& scope, const Syntax& call);

/// The keys and then all aggregates that the block uses. `items` are its columns.
BoundGroups bind_groups(Scope& rows, const SelectBlock& block, const std::vector<Item>& items);

/// If a key is a number: the place from 0 of the column that it stands for, among `count`.
std::optional<std::size_t> place_among(const Syntax& key, std::size_t count);

}  // namespace quern::detail
