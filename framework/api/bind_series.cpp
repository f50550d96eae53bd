// Series functions are computed in passes. Even ones run along each series and odd ones against it,
// and a function goes into the first pass of its direction that has its arguments.

#include <algorithm>
#include <map>
#include <utility>

#include "api/bind_steps.h"
#include "expr/cast.h"

namespace quern::detail {
namespace {

class SeriesBinder final : public SeriesScope {
 public:
  SeriesBinder(Engine& engine, Plan input, const Over& over)
      : engine_(engine),
        input_(std::move(input)),
        names_(input_.schema()),
        columns_(names_),
        is_ordered_(!over.along.empty()) {
    const Binder rows = engine.row_binder(names_);
    for (const Item& key : over.keys) {
      order_.keys.push_back({columns_.column_for(bind_key(rows, key.syntax))});
      key_names_.push_back(rows.name_of(key));
    }
    for (const Item& key : without_input_order(over.along)) {
      order_.along.push_back(
          {columns_.column_for(for_ordering(bind_key(rows, key.syntax))), key.descending});
      along_.push_back(
          {column_expr(columns_.schema(), order_.along.back().column), key.descending});
    }
  }

  const std::vector<Along>& along() const override { return along_; }

  ExprPtr add(SeriesFunction function, std::string text) override {
    std::size_t pass = 0;
    for (ExprPtr& argument : function.arguments) {
      if (const auto own = last_pass_in(*argument)) {
        pass = std::max(pass, *own);
      } else if (argument->kind == Expr::Kind::Call) {
        // Before the shuffle, a value that fails still has its file and line.
        argument = column_expr(columns_.schema(), columns_.column_for(argument));
      }
    }
    pass += (pass % 2 == 1) != function.runs_backward ? 1U : 0U;
    function.operation = Digester().add(operation_).add(functions_added_++).digest();
    function.is_users = is_users_;
    for (std::size_t i = 0; pass < passes_.size() && i < passes_[pass].size(); ++i) {
      if (is_same_call(passes_[pass][i].function, function)) {
        return column_expr(columns_.schema(), passes_[pass][i].index);
      }
    }
    const std::size_t index = columns_.reserve(std::move(text), function.type);
    pass_of_[index] = pass;
    passes_.resize(std::max(passes_.size(), pass + 1 + pass % 2));
    passes_[pass].push_back({std::move(function), index});
    return column_expr(columns_.schema(), index);
  }

  Plan select(const std::vector<Item>& items) {
    Binder binder = engine_.row_binder(names_);
    binder.intercept = [&](const Syntax& syntax) { return bind_call(binder, syntax); };
    Selected selected = bind_selection(binder, items);
    Plan rows = columns_.compute(std::move(input_));
    bool is_first = true;
    for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
      if (pass == 0 && passes_[0].empty() && passes_.size() > 1) {
        continue;
      }
      // A later pass only has to turn the order of the one before around.
      rows = passing(std::move(rows), Window{is_first ? order_ : SeriesOrder{order_.keys, {}},
                                             !is_first || pass == 1, std::move(passes_[pass])});
      is_first = false;
    }
    return project(std::move(rows), std::move(selected));
  }

  Plan reduce_with(Schema results, ReduceFunction function) {
    std::vector<ExprPtr> values;
    Schema schema;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (!names_[i].hidden) {
        values.push_back(column_expr(names_, i));
        schema.push_back(names_[i]);
      }
    }
    const std::size_t width = values.size();
    const auto move_key = [&](SortKey& key, const std::string& name) {
      const auto same =
          std::ranges::find(values, key.column, [](const ExprPtr& value) { return value->column; });
      const auto index = static_cast<std::size_t>(same - values.begin());
      if (same != values.end() && schema[index].name == name) {
        key.column = index;
        return;
      }
      values.push_back(column_expr(columns_.schema(), std::exchange(key.column, values.size())));
      schema.push_back(values.back()->field(name));
    };
    for (std::size_t i = 0; i < order_.keys.size(); ++i) {
      move_key(order_.keys[i], key_names_[i]);
    }
    for (SortKey& key : order_.along) {
      move_key(key, columns_.schema()[key.column].name);
    }
    Plan rows =
        project(columns_.compute(std::move(input_)), {std::move(values), std::move(schema)});
    return reduce(std::move(rows), {width, order_, std::move(results), std::move(function)});
  }

 private:
  std::optional<std::size_t> last_pass_in(const Expr& expr) const {
    std::optional<std::size_t> pass;
    if (const auto found = pass_of_.find(expr.column);
        expr.kind == Expr::Kind::Column && found != pass_of_.end()) {
      pass = found->second;
    }
    for (const ExprPtr& argument : expr.arguments) {
      pass = std::max(pass, last_pass_in(*argument));
    }
    return pass;
  }

  void start_call(Digest operation, bool is_users) {
    operation_ = operation;
    functions_added_ = 0;
    is_users_ = is_users;
  }

  ExprPtr bind_call(const Binder& binder, const Syntax& syntax) {
    const auto definition = engine_.series_functions().find(syntax.text);
    const bool is_series =
        syntax.kind == Syntax::Kind::Call && definition != engine_.series_functions().end();
    if (!is_series && !engine_.is_aggregate(syntax)) {
      return nullptr;
    }
    ExprPtr value;
    if (is_series) {
      if (!is_ordered_) {
        throw syntax.point_at(Error(
            syntax.text + " depends on the order of the rows, and the series has none",
            "name it, as in " + setting("along", "date") + "; for the order of the input, give " +
                setting("along", "input_order()", Setting::Form::SingleQuoted)));
      }
      Call call = binder.bind_arguments(syntax);
      const std::vector<ExprPtr> arguments = call.arguments();
      start_call(call.next_operation(), false);
      value = passing_on(definition->second(call, *this), syntax.text, arguments);
    } else {
      const Aggregate aggregate = bind_aggregate(engine_, binder, syntax);
      start_call(aggregate.operation, aggregate.is_users);
      value = passing_on(whole_series(aggregate, syntax.written(), *this), syntax.text,
                         aggregate.arguments);
    }
    return value;
  }

  Engine& engine_;
  Plan input_;
  Schema names_;
  WorkingColumns columns_;
  bool is_ordered_;
  SeriesOrder order_;
  std::vector<std::string> key_names_;
  std::vector<Along> along_;
  std::vector<std::vector<SeriesColumn>> passes_{1};
  std::map<std::size_t, std::size_t> pass_of_;  // by column
  // Of the call that is being defined:
  Digest operation_;
  std::size_t functions_added_ = 0;
  bool is_users_ = false;
};

}  // namespace

Over parse_over(std::string_view keys, std::string_view along) {
  return {keys.empty() ? std::vector<Item>() : parse_columns(keys),
          along.empty() ? std::vector<Item>() : parse_order(along)};
}

Plan bind_series(Engine& engine, Plan input, const Over& over, const std::vector<Item>& columns) {
  return SeriesBinder(engine, std::move(input), over).select(columns);
}

Plan bind_reduce(Engine& engine, Plan input, const Over& over, Schema results,
                 ReduceFunction function) {
  return SeriesBinder(engine, std::move(input), over)
      .reduce_with(std::move(results), std::move(function));
}

}  // namespace quern::detail
