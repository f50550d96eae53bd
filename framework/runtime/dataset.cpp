#include "quern/dataset.h"

#include "runtime/engine.h"
#include "runtime/planner.h"
#include "runtime/steps.h"

namespace quern {

using detail::Engine;
using detail::OperatorPtr;

namespace {

Dataset then(const Dataset& input, std::function<OperatorPtr(Engine&, OperatorPtr)> step) {
  const auto& plan = input.plan();
  Dataset output(std::make_shared<const detail::Plan>(
      plan->engine(), plan->sources(),
      [plan, step = std::move(step)] { return step(plan->engine(), plan->build()); }));
  output.plan()->build();  // A mistake shows here, and not when the job runs.
  return output;
}

Dataset aggregate_by(const Dataset& rows, std::vector<detail::Item> keys,
                     std::string_view columns) {
  return then(rows, [keys = std::move(keys), items = detail::parse_columns(columns)](
                        Engine& engine, OperatorPtr input) {
    return plan_aggregate(engine, std::move(input), keys, items);
  });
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

Dataset read(Context& context, const std::shared_ptr<Source>& source) {
  Engine& engine = context.engine();
  return Dataset(std::make_shared<const detail::Plan>(
      engine, detail::Plan::Sources{source}, [&engine, source] { return scan(engine, source); }));
}

Summary write(const Dataset& dataset, Sink& sink) {
  Engine& engine = dataset.plan()->engine();
  const auto attempt = [&] {
    try {
      write_rows(engine, dataset.plan()->build(), sink);
      return true;
    } catch (const detail::StartOver&) {
      engine.recorder().start_over();
      return false;
    }
  };
  Summary summary;
  try {
    engine.together([&] {
      engine.recorder().start_job();
      while (!attempt()) {
      }
      summary = engine.recorder().finish_job();
      if (engine.cluster().rank() == 0) {
        sink.commit();
      }
    });
  } catch (...) {
    sink.abort();
    throw;
  }
  return summary;
}

}  // namespace quern
