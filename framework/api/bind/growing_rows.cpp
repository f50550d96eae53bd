#include "api/bind/growing_rows.h"

#include "expr/compose.h"
#include "plan/build.h"
#include "plan/joins.h"

namespace quern::detail {

std::vector<const GrowingRows::Awaited*> GrowingRows::awaited_by(const ExprPtr& value) const {
  std::vector<const Awaited*> all;
  for (const std::size_t column : columns_in(value)) {
    if (const auto found = awaited_.find(column); found != awaited_.end()) {
      all.push_back(&found->second);
    }
  }
  return all;
}

std::size_t GrowingRows::column_for(const ExprPtr& value) {
  if (!awaited_by(value).empty()) {
    plan();
  }
  return columns_.column_for(value);
}

GrowingRows::SeriesPasses& GrowingRows::series_for(const SeriesOrder& order) {
  const auto found = std::ranges::find(series_, order, &SeriesPasses::order);
  return found != series_.end() ? *found : series_.emplace_back(SeriesPasses{order});
}

bool GrowingRows::sorts_besides(const SeriesOrder& order) const {
  return std::ranges::any_of(series_,
                             [&](const SeriesPasses& each) { return each.order != order; });
}

void GrowingRows::end_in(const SeriesOrder& order) {
  const auto own = series_.begin() + (&series_for(order) - series_.data());
  std::rotate(own, own + 1, series_.end());
}

// It goes into the first pass of its direction that has its arguments.
ExprPtr GrowingRows::add_along(const SeriesOrder& order, SeriesFunction function,
                               std::string text) {
  for (const ExprPtr& argument : function.arguments) {
    if (std::ranges::any_of(awaited_by(argument),
                            [&](const Awaited* each) { return each->order != order; })) {
      plan();
    }
  }
  std::size_t pass = 0;
  for (ExprPtr& argument : function.arguments) {
    const std::vector<const Awaited*> awaited = awaited_by(argument);
    if (!awaited.empty()) {
      pass = std::max(pass, std::ranges::max(awaited, {}, &Awaited::pass)->pass);
    } else if (argument->kind == Expr::Kind::Call) {
      // Before the shuffle, a value that fails still has its file and line.
      argument = column(columns_.column_for(argument));
    }
  }
  pass += (pass % 2 == 1) != function.runs_backward ? 1U : 0U;
  std::vector<std::vector<SeriesColumn>>& passes = series_for(order).passes;
  passes.resize(std::max(passes.size(), pass + 1 + pass % 2));
  for (const SeriesColumn& known : passes[pass]) {
    if (is_same_call(known.function, function)) {
      return column(known.index);
    }
  }
  const std::size_t index = columns_.reserve(std::move(text), function.type);
  awaited_.emplace(index, Awaited{order, pass});
  passes[pass].push_back({std::move(function), index});
  return column(index);
}

ExprPtr GrowingRows::add_of_all(const std::vector<ExprPtr>& keys, Aggregate aggregate,
                                std::string text) {
  const auto is_added = [this](const ExprPtr& value) {
    const std::vector<std::size_t> used = columns_in(value);
    return !used.empty() && used.back() >= plan_.schema().size();
  };
  if (std::ranges::any_of(keys, is_added) || std::ranges::any_of(aggregate.arguments, is_added)) {
    plan();
  }
  const auto same_keys = [&](const Totals& each) {
    return std::ranges::equal(each.grouping.keys, keys, {}, &Expr::digest, &Expr::digest);
  };
  const auto found = std::ranges::find_if(totals_, same_keys);
  Totals& totals = found != totals_.end() ? *found : totals_.emplace_back(Totals{{keys, {}}, {}});
  for (std::size_t i = 0; i < totals.columns.size(); ++i) {
    if (is_same_call(totals.grouping.aggregates[i], aggregate)) {
      return column(totals.columns[i]);
    }
  }
  totals.columns.push_back(columns_.reserve(std::move(text), aggregate.type));
  totals.grouping.aggregates.push_back(std::move(aggregate));
  return column(totals.columns.back());
}

// Each set of totals is a grouping of the same rows, which is joined to them.
Plan GrowingRows::with_totals() const {
  Plan rows = plan_;
  std::vector<ExprPtr> values = columns_.values();
  for (const Totals& totals : totals_) {
    std::vector<std::string> names;
    names.reserve(totals.columns.size());
    for (const std::size_t index : totals.columns) {
      names.push_back(schema()[index].name);
    }
    const Plan groups = aggregation(plan_, totals.grouping, names);
    const std::vector<ExprPtr>& keys = totals.grouping.keys;
    const auto result = [&](std::size_t index) {
      return on_right(rows, column_expr(groups.schema(), index));
    };
    std::vector<ExprPtr> conditions(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      conditions[i] = applied("is not distinct from", {keys[i], result(i)});
    }
    for (std::size_t i = 0; i < totals.columns.size(); ++i) {
      values[totals.columns[i]] = result(keys.size() + i);
    }
    rows = join_on(rows, groups, {Join::Kind::Left}, conditions);
  }
  // A computed column may use those that were added before it.
  for (std::size_t i = plan_.schema().size(); i < values.size(); ++i) {
    values[i] = columns_.values()[i] ? substitute(values[i], values) : values[i];
  }
  return values.size() == plan_.schema().size() ? rows : project(rows, {values, schema()});
}

const Plan& GrowingRows::plan() {
  Plan rows = with_totals();
  for (SeriesPasses& series : series_) {
    const std::size_t first = series.passes[0].empty() && series.passes.size() > 1 ? 1 : 0;
    for (std::size_t pass = first; pass < series.passes.size(); ++pass) {
      // A later pass only has to turn the order of the one before around.
      rows = passing(std::move(rows),
                     Window{pass == first ? series.order : SeriesOrder{series.order.keys, {}},
                            pass != 0, std::move(series.passes[pass])});
    }
  }
  go_on_with(std::move(rows));
  return plan_;
}

void GrowingRows::go_on_with(Plan plan) { *this = GrowingRows(std::move(plan)); }

}  // namespace quern::detail
