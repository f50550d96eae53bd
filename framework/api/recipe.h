#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "exec/engine.h"
#include "plan/plan.h"
#include "quern/dataset.h"

namespace quern::detail {

/// What stands behind a Dataset: its plan, and the way to bind that anew if a Source's types widen.
class Recipe {
 public:
  using Inputs = std::vector<std::shared_ptr<const Recipe>>;
  using Bind = std::function<Plan(Engine& engine, std::vector<Plan> inputs)>;

  Recipe(Engine& engine, std::shared_ptr<Source> source);
  /// Throws if the step does not fit its inputs.
  Recipe(Inputs inputs, Bind bind);

  Engine& engine() const { return engine_; }
  /// One for each Read, from left to right.
  const std::vector<std::shared_ptr<Source>>& sources() const { return sources_; }

  /// For the types that the sources have now.
  const Plan& plan() const;

 private:
  Engine& engine_;
  Inputs inputs_;
  Bind bind_;
  std::vector<std::shared_ptr<Source>> sources_;
  mutable std::vector<Plan> bound_inputs_;
  mutable std::optional<Plan> plan_;
};

/// `input` with one more step. Throws at once if it does not fit.
Dataset then(const Dataset& input, std::function<Plan(Engine&, Plan)> step);

/// The same for a step that computes columns from those of each row.
Dataset with_columns(const Dataset& input, std::function<Selected(Engine&, const Schema&)> choose);

/// The rows in which a column of booleans is true.
Dataset where_column(const Dataset& input, std::size_t column);

/// `input` less its hidden columns.
Dataset visible(const Dataset& input);

/// The same, and then the offsets that its instants were written with.
Dataset visible_and_offsets(const Dataset& input);

/// As `then`, for a step with a second input.
Dataset then(const Dataset& left, const Dataset& right,
             std::function<Plan(Engine&, Plan, Plan)> step);

}  // namespace quern::detail
