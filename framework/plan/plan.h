#pragma once

#include <memory>
#include <vector>

#include "plan/steps.h"

namespace quern::detail {

/// What the steps after one need of its rows. It starts as everything, and the optimizer lowers it.
struct Needs {
  std::vector<bool> columns;       ///< the others may be absent
  std::uint64_t limit = no_limit;  ///< only this many first rows are used
  bool order = true;
};

/// A step and the plans of its inputs. It never changes, and copies share it.
class Plan {
 public:
  Plan(PlanStep step, std::vector<Plan> inputs, const Schema& schema);

  const PlanStep& step() const { return node_->step; }
  /// A null pointer if the step is of another kind.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&node_->step);
  }

  const std::vector<Plan>& inputs() const { return node_->inputs; }
  const Plan& input() const { return node_->inputs.front(); }
  const Schema& schema() const { return *node_->schema; }
  const Needs& needs() const { return node_->needs; }

  /// What its rows are known to be sorted by.
  const SortKeys& order() const { return node_->order; }
  /// A guess at their number, from the inputs alone.
  std::uint64_t rows() const { return node_->rows; }

  /// How many steps it has, with a shared one counted for each use; and the most that follow each
  /// other.
  std::uint64_t steps() const { return node_->steps; }
  std::size_t height() const { return node_->height; }

  /// Whether one is a copy of the other.
  bool is(const Plan& other) const { return node_ == other.node_; }

  /// Copies that differ in one thing.
  Plan with(PlanStep step) const;
  Plan with(Needs needs) const;
  Plan with_input(std::size_t index, Plan input) const;
  Plan with_inputs(std::vector<Plan> inputs) const;

 private:
  struct Node {
    PlanStep step;
    std::vector<Plan> inputs;
    std::shared_ptr<const Schema> schema;
    Needs needs;
    SortKeys order = {};
    std::uint64_t rows = 0;
    std::uint64_t steps = 1;
    std::size_t height = 1;
  };

  explicit Plan(Node node);

  std::shared_ptr<const Node> node_;
};

/// Whether the step or one before it passes `test`.
bool any_step(const Plan& plan, const std::function<bool(const Plan&)>& test);

/// Calls `visit` for the steps before it, from left to right, and then for the step.
void each_step(const Plan& plan, const std::function<void(const Plan&)>& visit);

/// Whether its step treats each row of its one input by itself, within the split.
bool is_row_wise(const Plan& plan);

/// Whether it is a Read and row-wise steps.
bool comes_from_scan(const Plan& plan);

/// The Read that a plan only picks columns of, and the place there of each of its own.
struct PickedFrom {
  const Read* read;
  const Schema* schema;
  std::vector<std::size_t> columns;
};
std::optional<PickedFrom> origin_of(const Plan& plan);

}  // namespace quern::detail
