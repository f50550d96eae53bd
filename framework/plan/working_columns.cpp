#include "plan/working_columns.h"

#include <algorithm>

#include "plan/build.h"

namespace quern::detail {

WorkingColumns::WorkingColumns(const Schema& input) : schema_(input) {
  for (std::size_t i = 0; i < input.size(); ++i) {
    values_.push_back(column_expr(input, i));
  }
}

std::size_t WorkingColumns::column_for(const ExprPtr& value) {
  if (value->kind == Expr::Kind::Column) {
    return value->column;
  }
  const auto same = std::ranges::find_if(
      values_, [&](const ExprPtr& known) { return known && known->digest == value->digest; });
  if (same != values_.end()) {
    return static_cast<std::size_t>(same - values_.begin());
  }
  reserve(value->text, value->type);
  values_.back() = value;
  return values_.size() - 1;
}

std::size_t WorkingColumns::reserve(std::string name, Type type) {
  schema_.push_back({std::move(name), type, true});
  values_.emplace_back();
  return values_.size() - 1;
}

Plan WorkingColumns::compute(Plan input) const {
  if (values_.size() == input.schema().size()) {
    return input;
  }
  return project(std::move(input), {values_, schema_});
}

}  // namespace quern::detail
