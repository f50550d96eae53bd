// Where a condition repeats a level's expression, that part of it becomes the level's column.

#include "table/partition_filter.h"

#include <algorithm>

#include "quern/error.h"
#include "table/levels.h"

namespace quern::detail {
namespace {

ExprPtr replaced(const ExprPtr& expr, const ExprPtr& value, std::size_t column) {
  Schema schema(column + 1);
  schema.back() = {value->text, value->type};
  return rewrite(expr, [&](const ExprPtr& part) {
    return part->digest == value->digest ? column_expr(schema, column) : nullptr;
  });
}

// A program may have partitioned by a function of its own, which this one lacks.
ExprPtr value_of(Engine& engine, const TableDefinition& definition, const Level& level) {
  try {
    const ExprPtr value = bind_level(engine, definition.schema, level);
    return value->type == level.type ? value : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

// Runs a condition on the keys, if it needs no other columns.
void rule_out_by_value(const Expr& condition, const Batch& keys, std::vector<bool>& may) {
  std::vector<bool> used(keys.columns().size());
  mark_columns(condition, used);
  for (std::size_t column = 0; column < used.size(); ++column) {
    if (used[column] && !keys.columns()[column]) {
      return;
    }
  }
  Faults faults;
  const ColumnPtr passes = evaluate(condition, keys, faults);
  for (std::size_t row = 0; faults.empty() && row < may.size(); ++row) {
    may[row] = may[row] && passes->ints()[row] != 0;
  }
}

void rule_out_unlisted(const Column& listed, const Level& level, const Column& keys,
                       std::vector<bool>& may) {
  Faults outside;
  const ColumnPtr parts = evaluate(*level_key(level, column_expr({{"", level.type}}, 0)),
                                   Batch(listed.size(), {share(listed)}), outside);
  std::vector<std::int64_t> numbers;
  numbers.reserve(listed.size());
  for (std::size_t row = 0; row < listed.size(); ++row) {
    numbers.push_back(parts->is_null(row) ? -1 : parts->ints()[row]);
  }
  std::ranges::sort(numbers);
  for (std::size_t row = 0; row < may.size(); ++row) {
    may[row] = may[row] && std::ranges::binary_search(numbers, keys.ints()[row]);
  }
}

}  // namespace

std::vector<bool> may_pass_keys(Engine& engine, const Manifest& manifest,
                                const std::vector<ExprPtr>& conditions) {
  const TableDefinition& definition = manifest.definition;
  std::vector<bool> may(manifest.partitions.size(), true);
  for (std::size_t i = 0; i < definition.levels.size() && !conditions.empty() && !may.empty();
       ++i) {
    const Level& level = definition.levels[i];
    const ExprPtr value = value_of(engine, definition, level);
    // -0 and 0 share a partition, but a condition can tell them apart.
    if (!value || (level.kind == Level::Kind::Value && level.type == Type::Float64)) {
      continue;
    }
    Column keys(level.key_type());
    for (const Partition& partition : manifest.partitions) {
      keys.append(partition.key[i], 0, 1);
    }
    const std::size_t column = definition.width();
    std::vector<ColumnPtr> columns(column + 1);
    columns[column] = share(std::move(keys));
    for (const ExprPtr& condition : conditions) {
      const ExprPtr on_key = replaced(condition, value, column);
      if (level.kind == Level::Kind::Value) {
        rule_out_by_value(*on_key, Batch(may.size(), columns), may);
      } else if (const std::optional<Column> listed = listed_values({on_key}, column)) {
        rule_out_unlisted(*listed, level, *columns[column], may);
      }
    }
  }
  return may;
}

}  // namespace quern::detail
