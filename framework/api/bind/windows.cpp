#include "api/bind/windows.h"

#include <array>

#include "api/bind/groups.h"
#include "columns/names.h"
#include "expr/cast.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

/// The standard's, which may go without an order, and pass over a frame that they do not use.
bool is_standard(const std::string& function) {
  constexpr auto names = std::to_array<std::string_view>(
      {"row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead",
       "first_value", "last_value", "nth_value"});
  return std::ranges::count(names, function) != 0;
}

/// What the definition of one call sees of its window.
class CallScope final : public SeriesScope {
 public:
  CallScope(Scope& scope, const Over& over, const Syntax* frame, bool is_written)
      : rows_(scope.rows()), order_(bind_series_order(scope, over)), is_written_(is_written) {
    for (const SortKey& key : order_.along) {
      along_.push_back({rows_.column(key.column), key.descending, key.nulls_first});
    }
    frame_ = bind_frame(scope, frame, along_);
    if (order_.along.size() != over.along.size() && rows_.sorts_besides(order_)) {
      throw over.along.back().syntax.point_at(
          Error("another window has changed the input's order", "put this one first"));
    }
  }

  void start(Digest operation, bool is_users) {
    Digester digester;
    for (const FrameEdge* edge : {&frame_.start, &frame_.end}) {
      digester.add(edge->kind).add(edge->rows).add(edge->target ? edge->target->digest : Digest());
    }
    operation_ = digester.add(operation).digest();
    is_users_ = is_users;
  }

  const std::vector<Along>& along() const override { return along_; }
  FrameRule frame() const override { return frame_; }
  bool takes_passes() const override { return !is_written_; }

  ExprPtr add(SeriesFunction function, std::string text) override {
    function.operation = Digester().add(operation_).add(added_++).digest();
    function.is_users = is_users_;
    return rows_.add_along(order_, std::move(function), std::move(text));
  }

 private:
  GrowingRows& rows_;
  SeriesOrder order_;
  bool is_written_;
  std::vector<Along> along_;
  FrameRule frame_;
  Digest operation_;
  std::size_t added_ = 0;
  bool is_users_ = false;
};

void refuse_clauses(const Syntax& call, const Syntax* frame) {
  for (const Syntax& clause : call.clauses) {
    if (clause.text == "ignore nulls") {
      throw clause.point_at(
          Error("quern's SQL lacks ignore nulls for " + call.text,
                "first_value and last_value have it, and fill_forward(x) is the latest value"));
    }
    if (clause.text != "over") {
      throw clause.point_at(
          Error(call.text + " is no aggregate, and takes no " + in_quotes(clause.text)));
    }
  }
  if (frame != nullptr && !is_standard(call.text)) {
    throw frame->point_at(
        Error(call.text + " takes no frame", "an aggregate such as sum or avg does"));
  }
}

Error unordered(const Syntax& call, bool is_written) {
  return call.point_at(Error(
      call.text + " depends on the order of the rows, and the series has none",
      is_written
          ? "add an order by to its window; input_order() is the order of the input"
          : "name it, as in " + setting("along", "date") + "; for the order of the input, give " +
                setting("along", "input_order()", Setting::Form::SingleQuoted)));
}

}  // namespace

std::vector<Item> without_input_order(std::vector<Item> keys) {
  if (!keys.empty() && keys.back().syntax.is_call("input_order") &&
      keys.back().syntax.arguments.empty()) {
    if (keys.back().descending) {
      throw keys.back().syntax.point_at(Error("the input's order cannot be turned around",
                                              "order by a column, such as the date"));
    }
    keys.pop_back();
  }
  return keys;
}

SeriesOrder bind_series_order(Scope& scope, const Over& over) {
  const auto value_of = [&](const Item& key) {
    return key.syntax.source->is_sql && key.syntax.kind == Syntax::Kind::Number
               ? scope.bind(key.syntax)
               : scope.bind_key(key.syntax);
  };
  SeriesOrder order;
  for (const Item& key : over.keys) {
    order.keys.push_back({scope.rows().column_for(value_of(key))});
  }
  for (const Item& key : without_input_order(over.along)) {
    order.along.push_back(
        {scope.rows().column_for(for_ordering(value_of(key))), key.descending, key.nulls_first});
  }
  return order;
}

WindowBinder::WindowBinder(Scope& scope, const SelectBlock& block) : scope_(scope), block_(block) {
  if (block.series) {
    bind_series_order(scope, *block.series);  // Its mistakes come first.
  }
  scope.bind_window = [this](const Syntax& call) { return bind_call(call); };
}

void WindowBinder::finish() {
  if (block_.qualify) {
    bind_calls_in(*block_.qualify);
  }
  if (block_.series) {
    scope_.rows().end_in(bind_series_order(scope_, *block_.series));
  }
}

void WindowBinder::bind_calls_in(const Syntax& syntax) {
  if (scope_.engine().is_aggregate(syntax) || scope_.engine().is_series_function(syntax)) {
    scope_.bind(syntax);
  } else {
    std::ranges::for_each(syntax.arguments, [this](const Syntax& part) { bind_calls_in(part); });
  }
}

// A window may add to one that has a name, and that was defined before it.
WindowBinder::WindowParts WindowBinder::parts_of(const Syntax& over,
                                                 std::size_t usable_names) const {
  WindowParts parts{{}, nullptr, true};
  for (const Syntax& clause : over.clauses) {
    if (clause.text == "window") {
      const Syntax& name = clause.arguments[0];
      const auto named = std::span(block_.windows).first(usable_names);
      const auto found = std::ranges::find_if(
          named, [&](const Item& each) { return equal_ignoring_case(each.alias, name.text); });
      if (found == named.end()) {
        throw name.point_at(Error("there is no window " + in_quotes(name.text)));
      }
      parts = parts_of(found->syntax, static_cast<std::size_t>(found - named.begin()));
    } else if (clause.text == "partition by" && over.clause("window") == nullptr) {
      std::ranges::transform(clause.arguments, std::back_inserter(parts.over.keys),
                             [](const Syntax& key) {
                               return Item{key, ""};
                             });
    } else if (clause.text == "order by" && parts.over.along.empty()) {
      parts.over.along = keys_of(&clause);
    } else if (!clause.text.ends_with(" by") && parts.frame == nullptr) {
      parts.frame = &clause;
    } else {
      throw clause.point_at(Error("the window that this one names has settled that already"));
    }
  }
  return parts;
}

ExprPtr WindowBinder::bind_call(const Syntax& call) {
  Engine& engine = scope_.engine();
  const Syntax* over = call.clause("over");
  const bool is_aggregate = engine.is_aggregate(call);
  const bool inherits = over == nullptr && !is_aggregate && enclosing_ != nullptr;
  if (over == nullptr && !inherits && !block_.series) {
    return nullptr;
  }
  const WindowParts window = over != nullptr ? parts_of(*over, block_.windows.size())
                             : inherits
                                 ? WindowParts{enclosing_->over, nullptr, enclosing_->is_written}
                                 : WindowParts{*block_.series};
  const WindowParts* const outer = std::exchange(enclosing_, &window);
  ExprPtr value;
  if (is_aggregate) {
    value = bind_aggregate_call(call, window);
  } else if (call.clause("ignore nulls") != nullptr &&
             (call.text == "first_value" || call.text == "last_value")) {
    Syntax skipping = call;
    skipping.text.resize(call.text.find('_'));
    value = bind_aggregate_call(skipping, {window.over, window.frame, true});
  } else {
    refuse_clauses(call, window.frame);
    if (window.over.along.empty() && call.text != "mean_rank" &&
        (!window.is_written || !is_standard(call.text))) {
      throw unordered(call, window.is_written);
    }
    Call bound = scope_.call(call);
    const std::vector<ExprPtr> arguments = bound.arguments();
    CallScope series(scope_, window.over, window.frame, window.is_written);
    series.start(bound.next_operation(), false);
    value =
        passing_on(engine.series_functions().at(call.text)(bound, series), call.text, arguments);
  }
  enclosing_ = outer;
  return value;
}

// Of a whole series, a grouping is the better way if no sort is needed anyway, or if the
// aggregate's state may outgrow memory.
ExprPtr WindowBinder::bind_aggregate_call(const Syntax& call, const WindowParts& window) {
  const Aggregate aggregate = bind_aggregate(scope_, call);
  const auto is_unbounded = [](const Syntax& edge) {
    return edge.text != "current row" && edge.arguments.empty();
  };
  const bool is_whole =
      !window.is_written ||
      (window.frame != nullptr ? std::ranges::all_of(window.frame->arguments, is_unbounded) &&
                                     window.frame->arguments[0].text == "preceding" &&
                                     window.frame->arguments[1].text == "following"
                               : window.over.along.empty());
  const bool goes_by_order = aggregate.needs_order && !window.over.along.empty();
  ExprPtr value;
  if (is_whole && !goes_by_order && (window.is_written || aggregate.by_values)) {
    std::vector<ExprPtr> keys(window.over.keys.size());
    std::ranges::transform(window.over.keys, keys.begin(),
                           [&](const Item& key) { return scope_.bind(key.syntax); });
    std::ranges::for_each(without_input_order(window.over.along),
                          [&](const Item& key) { scope_.bind(key.syntax); });
    value = scope_.rows().add_of_all(as_key(std::move(keys)), aggregate, call.written());
  } else {
    CallScope series(scope_, window.over, window.frame, window.is_written);
    series.start(aggregate.operation, aggregate.is_users);
    value = window.is_written ? over_frame(aggregate, call.written(), series)
                              : whole_series(aggregate, call.written(), series);
  }
  return passing_on(value, call.text, aggregate.arguments);
}

}  // namespace quern::detail
