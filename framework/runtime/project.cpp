#include "runtime/explain.h"
#include "runtime/rounds.h"
#include "runtime/steps.h"

namespace quern::detail {
namespace {

class Project final : public Operator {
 public:
  Project(OperatorPtr input, std::vector<ExprPtr> columns, Schema schema)
      : Operator(std::move(schema)), input_(std::move(input)), columns_(std::move(columns)) {}

  bool absorb(const ExprPtr& condition) override {
    return input_->absorb(substitute(condition, columns_));
  }

  std::string explain() const override {
    std::string computed;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (const ExprPtr& value = columns_[i]; value && value->kind != Expr::Kind::Column) {
        add_to_list(
            computed,
            value->text + (value->text == schema()[i].name ? "" : " as " + schema()[i].name));
      }
    }
    return input_->explain() + (computed.empty() ? "" : "compute " + computed + "\n");
  }

  void run(const Demand& demand, Consumer& consumer) override {
    std::vector<ExprPtr> wanted(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      wanted[i] = demand.columns[i] ? columns_[i] : nullptr;
    }
    Step step(consumer, [&](const Task& task, const Batch& batch) {
      Faults faults;
      const Batch computed = evaluate(wanted, batch, faults);
      push(consumer, task, computed, faults);
    });
    Demand of_input{std::vector<bool>(input_->schema().size()), demand.limit, demand.needs_order};
    mark_columns(wanted, of_input.columns);
    input_->run(of_input, step);
  }

 private:
  OperatorPtr input_;
  std::vector<ExprPtr> columns_;
};

}  // namespace

OperatorPtr project(OperatorPtr input, std::vector<ExprPtr> columns, Schema schema) {
  return std::make_unique<Project>(std::move(input), std::move(columns), std::move(schema));
}

OperatorPtr without_hidden(OperatorPtr input) {
  std::vector<ExprPtr> columns;
  Schema visible;
  for (std::size_t i = 0; i < input->schema().size(); ++i) {
    if (!input->schema()[i].hidden) {
      columns.push_back(column_expr(input->schema(), i));
      visible.push_back(input->schema()[i]);
    }
  }
  if (visible.size() == input->schema().size()) {
    return input;
  }
  return project(std::move(input), std::move(columns), std::move(visible));
}

}  // namespace quern::detail
