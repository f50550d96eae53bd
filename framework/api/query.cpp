#include "quern/query.h"

#include "api/bind/groups.h"
#include "api/bind/steps.h"
#include "api/recipe.h"

namespace quern {
namespace detail {
namespace {

// Outside aggregates.
bool uses_rows(const Engine& engine, const Names& names, const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::Name || syntax.kind == Syntax::Kind::Star ||
         names.find(syntax) != nullptr ||
         (!engine.is_aggregate(syntax) &&
          std::ranges::any_of(syntax.arguments,
                              [&](const Syntax& part) { return uses_rows(engine, names, part); }));
}

// With an order but no keys, all rows are one series, unless only aggregates use them.
Plan bind_clauses(Engine& engine, const Plan& input, SelectBlock block, const Over& over) {
  const Names names(input.schema());
  const bool is_aggregated = std::ranges::any_of(
      block.columns, [&](const Item& item) { return has_aggregate(engine, item.syntax); });
  const auto needs_series = [&](const Item& item) {
    const auto runs_along = [&](const Syntax& part) { return engine.is_series_function(part); };
    return any_part(item.syntax, runs_along) ||
           (is_aggregated && uses_rows(engine, names, item.syntax));
  };
  if (!over.keys.empty() || (block.keys.empty() && !over.along.empty() &&
                             std::ranges::any_of(block.columns, needs_series))) {
    block.series = over;
    return bind_block(engine, input, block);
  }
  block.groups =
      is_aggregated || !block.keys.empty() ? SelectBlock::Groups::Yes : SelectBlock::Groups::No;
  return bind_block(engine, bind_order(engine, input, over.along), block);
}

}  // namespace
}  // namespace detail

Dataset query(const Dataset& rows, const Clauses& clauses) {
  using namespace detail;
  const auto given = [](const auto& parse, const std::string& text, std::string_view option) {
    return text.empty() ? std::nullopt : std::optional(parse(text, option));
  };
  const auto list = [&](const auto& parse, const std::string& text, std::string_view option) {
    return given(parse, text, option).value_or(std::vector<Item>());
  };
  const SelectBlock block{.where = given(parse_expression, clauses.where, "where"),
                          .keys = list(parse_columns, clauses.group_by, "group_by"),
                          .columns = parse_columns(clauses.select, "select"),
                          .qualify = given(parse_expression, clauses.having, "having"),
                          .order = list(parse_order, clauses.order_by, "order_by")};
  const Over over{list(parse_columns, clauses.over, "over"),
                  list(parse_order, clauses.along, "along")};
  if (!block.keys.empty() && !over.keys.empty()) {
    throw Error::usage(setting("over") + " and " + setting("group_by") + " exclude each other");
  }
  const Dataset result = then(rows, [block, over](Engine& engine, const Plan& input) {
    return bind_clauses(engine, input, block, over);
  });
  return clauses.limit ? result.limit(*clauses.limit) : result;
}

}  // namespace quern
