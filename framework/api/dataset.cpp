#include "quern/dataset.h"

#include "api/bind/groups.h"
#include "api/bind/steps.h"
#include "api/run.h"
#include "plan/build.h"
#include "plan/print.h"

namespace quern {

using detail::Engine;
using detail::Plan;
using detail::then;

namespace {

Dataset selection(const Dataset& rows, detail::SelectBlock block) {
  return then(rows, [block = std::move(block)](Engine& engine, const Plan& input) {
    return bind_block(engine, input, block);
  });
}

Dataset aggregate_by(const Dataset& rows, std::vector<detail::Item> keys,
                     std::string_view columns) {
  return selection(rows, {.groups = detail::SelectBlock::Groups::Yes,
                          .keys = std::move(keys),
                          .columns = detail::parse_columns(columns)});
}

}  // namespace

Dataset::Dataset(std::shared_ptr<const detail::Recipe> recipe) : recipe_(std::move(recipe)) {}

Schema Dataset::schema() const {
  Schema visible = recipe_->plan().schema();
  std::erase_if(visible, [](const Field& field) { return field.hidden; });
  return visible;
}

Dataset Dataset::where(std::string_view condition) const {
  return then(*this,
              [syntax = detail::parse_expression(condition)](Engine& engine, const Plan& input) {
                return filter(input, engine.row_binder(input.schema()).bind_condition(syntax));
              });
}

Dataset Dataset::require(std::string_view condition, std::string_view reason) const {
  return then(*this, [syntax = detail::parse_expression(condition), reason = std::string(reason)](
                         Engine& engine, const Plan& input) {
    return counted_filter(input, engine.row_binder(input.schema()).bind_condition(syntax), reason);
  });
}

Dataset Dataset::expect(std::string_view condition, std::string_view columns,
                        std::function<Error(const Batch&)> explain) const {
  return then(
      *this, [syntax = detail::parse_expression(condition), items = detail::parse_columns(columns),
              explain = std::move(explain)](Engine& engine, const Plan& input) {
        const detail::Binder binder = engine.row_binder(input.schema());
        std::vector<detail::ExprPtr> shown;
        for (const detail::Item& item : detail::Names(input.schema()).expand_stars(items)) {
          shown.push_back(binder.bind(item.syntax));
        }
        return passing(input, detail::Expect{binder.bind_condition(syntax), shown, explain});
      });
}

Dataset Dataset::watch(std::string_view keys, std::string_view aggregates,
                       std::function<void(const Batch&)> check) const {
  return then(*this, [keys = detail::parse_columns(keys), items = detail::parse_columns(aggregates),
                      check = std::move(check)](Engine& engine, const Plan& input) {
    return passing(input, detail::Watch{bind_grouping(engine, input, keys, items), check});
  });
}

Dataset Dataset::select(std::string_view columns) const {
  return selection(*this, {.groups = detail::SelectBlock::Groups::IfAggregated,
                           .columns = detail::parse_columns(columns)});
}

Grouped Dataset::group_by(std::string_view keys) const { return {*this, keys}; }

Dataset Dataset::aggregate(std::string_view columns) const {
  return aggregate_by(*this, {}, columns);
}

Dataset Grouped::aggregate(std::string_view columns) const {
  return aggregate_by(rows_, detail::parse_columns(keys_), columns);
}

Dataset Dataset::map(Schema schema, MapFunction function, std::size_t batch_rows) const {
  recipe_->engine().note_user_code(&function.target_type());
  return then(
      *this,
      [schema = std::move(schema), step = detail::MapRows{std::move(function), batch_rows}](
          Engine&, Plan input) { return Plan(step, {without_hidden(std::move(input))}, schema); });
}

Series Dataset::over(std::string_view keys, std::string_view along) const {
  return {*this, keys, along};
}

Dataset Series::select(std::string_view columns) const {
  return selection(rows_, {.series = detail::parse_over(keys_, along_),
                           .columns = detail::parse_columns(columns)});
}

Dataset Series::reduce(Schema schema, ReduceFunction function) const {
  rows_.recipe()->engine().note_user_code(&function.target_type());
  return then(rows_, [over = detail::parse_over(keys_, along_), schema = std::move(schema),
                      function = std::move(function)](Engine& engine, const Plan& input) {
    return bind_reduce(engine, input, over, schema, function);
  });
}

Dataset Dataset::join(const Dataset& right, std::string_view keys,
                      const JoinOptions& options) const {
  return then(
      *this, right,
      [items = detail::parse_over(keys, {}).keys, options](Engine&, Plan ours, Plan theirs) {
        return bind_join(std::move(ours), std::move(theirs), items, options.kind);
      });
}

Dataset Dataset::asof_join(const Dataset& right, std::string_view keys, std::string_view along,
                           const AsofOptions& options) const {
  std::vector<detail::Item> items = detail::parse_over(keys, {}).keys;
  items.push_back({detail::parse_expression(along), {}});
  return then(*this, right, [items, options](Engine& engine, Plan ours, Plan theirs) {
    return bind_asof_join(engine, std::move(ours), std::move(theirs), items, options);
  });
}

Dataset Dataset::union_all(const Dataset& more) const {
  return then(*this, more, [](Engine&, Plan ours, Plan theirs) {
    return bind_union(std::move(ours), std::move(theirs));
  });
}

Dataset Dataset::order_by(std::string_view keys) const {
  return then(*this, [items = detail::parse_order(keys)](Engine& engine, const Plan& input) {
    return bind_order(engine, input, items);
  });
}

Dataset Dataset::limit(std::uint64_t rows) const {
  return then(*this, [rows](Engine&, Plan input) {
    return passing(std::move(input), detail::Limit{rows});
  });
}

Dataset Dataset::keep() const {
  return then(*this, [step = detail::Keep()](Engine&, Plan input) {
    return passing(std::move(input), step);
  });
}

std::string Dataset::explain() const {
  Engine& engine = recipe_->engine();
  return print(final_plan(without_hidden(recipe_->plan()), engine, false), engine);
}

bool Dataset::flows() const {
  const Plan* plan = &recipe_->plan();
  while (is_row_wise(*plan) || plan->as<detail::Limit>() != nullptr ||
         plan->as<detail::Join>() != nullptr || plan->as<detail::Union>() != nullptr) {
    plan = &plan->input();
  }
  return plan->as<detail::Read>() != nullptr;
}

Dataset read(Context& context, const std::shared_ptr<Source>& source) {
  const Source& own = *source;
  context.engine().note_user_code(&typeid(own));
  return Dataset(std::make_shared<const detail::Recipe>(context.engine(), source));
}

Summary write(const Dataset& dataset, Sink& sink) {
  return run_job(dataset, sink, detail::Purpose::Result);
}

}  // namespace quern
