#include "quern/dataset.h"

#include <algorithm>

#include "runtime/binding.h"
#include "runtime/engine.h"
#include "runtime/job.h"
#include "runtime/planner.h"
#include "runtime/rounds.h"
#include "runtime/steps.h"
#include "runtime/stored_source.h"

namespace quern {

using detail::Engine;
using detail::OperatorPtr;
using detail::then;

Dataset detail::then(const Dataset& input, std::function<OperatorPtr(Engine&, OperatorPtr)> step,
                     detail::Plan::Sources sources) {
  const auto& plan = input.plan();
  sources.insert(sources.end(), plan->sources().begin(), plan->sources().end());
  Dataset output(std::make_shared<const detail::Plan>(
      plan->engine(), std::move(sources),
      [plan, step = std::move(step)] { return step(plan->engine(), plan->build()); }));
  output.plan()->build();  // A mistake shows here, and not when the job runs.
  return output;
}

namespace {

Dataset aggregate_by(const Dataset& rows, std::vector<detail::Item> keys,
                     std::string_view columns) {
  return then(rows, [keys = std::move(keys), items = detail::parse_columns(columns)](
                        Engine& engine, OperatorPtr input) {
    return plan_aggregate(engine, std::move(input), keys, items);
  });
}

const std::shared_ptr<const detail::Plan>& right_plan(const Dataset& left, const Dataset& right) {
  if (&right.plan()->engine() != &left.plan()->engine()) {
    throw Error::usage("the two sides of a join belong to different contexts");
  }
  return right.plan();
}

detail::Over parse_over(std::string_view keys, std::string_view along) {
  return {keys.empty() ? std::vector<detail::Item>() : detail::parse_columns(keys),
          along.empty() ? std::vector<detail::Item>() : detail::parse_order(along)};
}

}  // namespace

Dataset::Dataset(std::shared_ptr<const detail::Plan> plan) : plan_(std::move(plan)) {}

Schema Dataset::schema() const { return without_hidden(plan_->build())->schema(); }

Dataset Dataset::where(std::string_view condition) const {
  return then(*this,
              [syntax = detail::parse_expression(condition)](Engine& engine, OperatorPtr input) {
                const auto expr = plan_condition(engine, input->schema(), syntax);
                return filter(engine, std::move(input), expr);
              });
}

Dataset Dataset::require(std::string_view condition, std::string_view reason) const {
  return then(*this, [syntax = detail::parse_expression(condition), reason = std::string(reason)](
                         Engine& engine, OperatorPtr input) {
    auto expr = plan_condition(engine, input->schema(), syntax);
    return counted_filter(engine, std::move(input), std::move(expr), reason);
  });
}

Dataset Dataset::expect(std::string_view condition, std::string_view columns,
                        std::function<Error(const Batch&)> explain) const {
  return then(*this, [syntax = detail::parse_expression(condition),
                      items = detail::parse_columns(columns),
                      explain = std::move(explain)](Engine& engine, OperatorPtr input) {
    auto holds = plan_condition(engine, input->schema(), syntax);
    auto shown = bind_selection(row_binder(engine, input->schema()), items).values;
    return detail::expect(engine, std::move(input), std::move(holds), std::move(shown), explain);
  });
}

Dataset Dataset::watch(std::string_view keys, std::string_view aggregates,
                       std::function<void(const Batch&)> check) const {
  const Dataset groups = group_by(keys).aggregate(aggregates);
  return then(*this, [keys = detail::parse_columns(keys), items = detail::parse_columns(aggregates),
                      watcher = detail::Watcher{std::move(check), [groups] {
                                                  return collect(groups);
                                                }}](Engine& engine, OperatorPtr input) {
    auto grouping = plan_grouping(engine, input->schema(), keys, items);
    return detail::watch(engine, std::move(input), std::move(grouping), watcher);
  });
}

Dataset Dataset::select(std::string_view columns) const {
  return then(*this, [items = detail::parse_columns(columns)](Engine& engine, OperatorPtr input) {
    return plan_select(engine, std::move(input), items);
  });
}

Grouped Dataset::group_by(std::string_view keys) const { return {*this, keys}; }

Dataset Dataset::aggregate(std::string_view columns) const {
  return aggregate_by(*this, {}, columns);
}

Dataset Grouped::aggregate(std::string_view columns) const {
  return aggregate_by(rows_, detail::parse_columns(keys_), columns);
}

Dataset Dataset::map(Schema schema, MapFunction function) const {
  return then(*this, [schema = std::move(schema), function = std::move(function)](
                         Engine&, OperatorPtr input) {
    return detail::map(std::move(input), schema, function);
  });
}

Series Dataset::over(std::string_view keys, std::string_view along) const {
  return {*this, keys, along};
}

Dataset Series::select(std::string_view columns) const {
  return then(rows_, [over = parse_over(keys_, along_), items = detail::parse_columns(columns)](
                         Engine& engine, OperatorPtr input) {
    return plan_series(engine, std::move(input), over, items);
  });
}

Dataset Series::reduce(Schema schema, ReduceFunction function) const {
  return then(rows_, [over = parse_over(keys_, along_), schema = std::move(schema),
                      function = std::move(function)](Engine& engine, OperatorPtr input) {
    return plan_reduce(engine, std::move(input), over, schema, function);
  });
}

Dataset Dataset::join(const Dataset& right, std::string_view keys,
                      const JoinOptions& options) const {
  return then(
      *this,
      [other = right_plan(*this, right), items = detail::parse_columns(keys), options](
          Engine& engine, OperatorPtr input) {
        return plan_join(engine, std::move(input), other->build(), items, options.kind);
      },
      right.plan()->sources());
}

Dataset Dataset::asof_join(const Dataset& right, std::string_view keys, std::string_view along,
                           const AsofOptions& options) const {
  std::vector<detail::Item> items = parse_over(keys, {}).keys;
  items.push_back({detail::parse_expression(along), {}});
  return then(
      *this,
      [other = right_plan(*this, right), items, options](Engine& engine, OperatorPtr input) {
        return plan_asof_join(engine, std::move(input), other->build(), items, options);
      },
      right.plan()->sources());
}

Dataset Dataset::order_by(std::string_view keys) const {
  return then(*this, [items = detail::parse_order(keys)](Engine& engine, OperatorPtr input) {
    return plan_order(engine, std::move(input), items);
  });
}

Dataset Dataset::limit(std::uint64_t rows) const {
  return then(*this, [rows](Engine& engine, OperatorPtr input) {
    return detail::limit(engine, std::move(input), rows);
  });
}

// What a stored source can skip depends on what later steps ask of it.
std::string Dataset::explain() const {
  const OperatorPtr rows = without_hidden(plan_->build());
  if (std::ranges::any_of(plan_->sources(), [](const auto& source) {
        return dynamic_cast<detail::StoredSource*>(source.get()) != nullptr;
      })) {
    detail::Collector nobody([](const detail::Task&, const Batch&) {});
    plan_->engine().rehearse(
        [&] { rows->run({std::vector<bool>(rows->schema().size(), true)}, nobody); });
  }
  return rows->explain();
}

void check_syntax(std::string_view text, Clause clause) {
  switch (clause) {
    case Clause::Expression: detail::parse_expression(text); break;
    case Clause::Columns: detail::parse_columns(text); break;
    case Clause::Order: detail::parse_order(text); break;
  }
}

Dataset read(Context& context, const std::shared_ptr<Source>& source) {
  Engine& engine = context.engine();
  return Dataset(std::make_shared<const detail::Plan>(
      engine, detail::Plan::Sources{source}, [&engine, source] { return scan(engine, source); }));
}

Summary write(const Dataset& dataset, Sink& sink) {
  Engine& engine = dataset.plan()->engine();
  try {
    return run_job(
        *dataset.plan(), [&](OperatorPtr rows) { write_rows(engine, std::move(rows), sink); },
        [&] { sink.commit(); });
  } catch (...) {
    sink.abort();
    throw;
  }
}

}  // namespace quern
