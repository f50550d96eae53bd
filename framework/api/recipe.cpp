#include "api/recipe.h"

#include <algorithm>

#include "columns/offsets.h"
#include "plan/build.h"

namespace quern::detail {

Recipe::Recipe(Engine& engine, std::shared_ptr<Source> source)
    : engine_(engine), sources_{std::move(source)}, plan_(read_plan(sources_[0])) {}

Recipe::Recipe(Inputs inputs, Bind bind)
    : engine_(inputs.front()->engine()), inputs_(std::move(inputs)), bind_(std::move(bind)) {
  for (const auto& input : inputs_) {
    if (&input->engine() != &engine_) {
      throw Error::usage("the two sides of a join or union belong to different contexts");
    }
    sources_.insert(sources_.end(), input->sources().begin(), input->sources().end());
  }
  plan();
}

const Plan& Recipe::plan() const {
  if (inputs_.empty()) {
    return plan_ && plan_->schema() == sources_[0]->schema()
               ? *plan_
               : plan_.emplace(read_plan(sources_[0]));
  }
  std::vector<Plan> inputs;
  inputs.reserve(inputs_.size());
  for (const auto& input : inputs_) {
    inputs.push_back(input->plan());
  }
  if (!plan_ || !std::ranges::equal(inputs, bound_inputs_, &Plan::is)) {
    plan_ = bind_(engine_, inputs);
    bound_inputs_ = std::move(inputs);
  }
  return *plan_;
}

Dataset then(const Dataset& input, std::function<Plan(Engine&, Plan)> step) {
  return Dataset(std::make_shared<const Recipe>(
      Recipe::Inputs{input.recipe()},
      [step = std::move(step)](Engine& engine, std::vector<Plan> inputs) {
        return step(engine, std::move(inputs[0]));
      }));
}

Dataset with_columns(const Dataset& input, std::function<Selected(Engine&, const Schema&)> choose) {
  return then(input, [choose = std::move(choose)](Engine& engine, const Plan& rows) {
    return project(rows, choose(engine, rows.schema()));
  });
}

Dataset where_column(const Dataset& input, std::size_t column) {
  return then(input, [column](Engine&, const Plan& rows) {
    return filter(rows, column_expr(rows.schema(), column));
  });
}

Dataset visible(const Dataset& input) {
  return then(input, [](Engine&, Plan all) { return without_hidden(std::move(all)); });
}

Dataset visible_and_offsets(const Dataset& input) {
  return with_columns(input, [](Engine&, const Schema& schema) {
    Selected stored;
    for (const bool is_hidden : {false, true}) {
      for (std::size_t column = 0; column < schema.size(); ++column) {
        if (is_hidden ? is_offsets(schema[column]) : !schema[column].hidden) {
          stored.values.push_back(column_expr(schema, column));
          stored.schema.push_back(schema[column]);
        }
      }
    }
    return stored;
  });
}

Dataset then(const Dataset& left, const Dataset& right,
             std::function<Plan(Engine&, Plan, Plan)> step) {
  return Dataset(std::make_shared<const Recipe>(
      Recipe::Inputs{left.recipe(), right.recipe()},
      [step = std::move(step)](Engine& engine, std::vector<Plan> inputs) {
        return step(engine, std::move(inputs[0]), std::move(inputs[1]));
      }));
}

}  // namespace quern::detail
