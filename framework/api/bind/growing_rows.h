#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "plan/working_columns.h"

namespace quern::detail {

/// Rows to which binding adds hidden columns. A column never loses its place, so what has been
/// bound stays valid. Additions wait until the plan is asked for, so that many can share one step.
class GrowingRows {
 public:
  explicit GrowingRows(Plan plan) : plan_(std::move(plan)), columns_(plan_.schema()) {}

  const Schema& schema() const { return columns_.schema(); }
  ExprPtr column(std::size_t index) const { return column_expr(schema(), index); }

  /// With all that has been added.
  const Plan& plan();
  /// Goes on with a plan that was made of that, and has the same first columns.
  void go_on_with(Plan plan);

  /// The column that holds `value`.
  std::size_t column_for(const ExprPtr& value);

  /// These give the column of the results.
  ExprPtr add_along(const SeriesOrder& order, SeriesFunction function, std::string text);
  /// On each row, the aggregate of all rows that have its keys.
  ExprPtr add_of_all(const std::vector<ExprPtr>& keys, Aggregate aggregate, std::string text);

  /// Has the rows come in that order.
  void end_in(const SeriesOrder& order);

  /// Whether a function that has been added sorts the rows in another way.
  bool sorts_besides(const SeriesOrder& order) const;

 private:
  /// Even passes run along each series, and odd ones against it.
  struct SeriesPasses {
    SeriesOrder order;
    std::vector<std::vector<SeriesColumn>> passes{1};
  };

  struct Totals {
    Grouping grouping;
    std::vector<std::size_t> columns;
  };

  struct Awaited {
    SeriesOrder order;
    std::size_t pass;
  };

  std::vector<const Awaited*> awaited_by(const ExprPtr& value) const;
  SeriesPasses& series_for(const SeriesOrder& order);
  Plan with_totals() const;

  Plan plan_;
  WorkingColumns columns_;
  std::vector<Totals> totals_;
  std::vector<SeriesPasses> series_;
  std::map<std::size_t, Awaited> awaited_;  // by the column that a series function fills
};

/// Whether two calls of an aggregate or a series function give the same.
template <class Function>
bool is_same_call(const Function& a, const Function& b) {
  const auto identity = [](const ExprPtr& value) {
    return std::tuple(value->digest, value->meant, value->keeps_spelling);
  };
  return a.operation == b.operation &&
         std::ranges::equal(a.arguments, b.arguments, {}, identity, identity);
}

}  // namespace quern::detail
