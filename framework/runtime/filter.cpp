#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/rounds.h"
#include "runtime/selection.h"
#include "runtime/steps.h"

namespace quern::detail {
namespace {

class Filter final : public Operator {
 public:
  Filter(Engine& engine, OperatorPtr input, std::vector<ExprPtr> conditions, std::string reason)
      : Operator(input->schema()),
        engine_(engine),
        input_(std::move(input)),
        conditions_(std::move(conditions)),
        reason_(std::move(reason)) {}

  bool absorb(const ExprPtr& condition) override {
    if (input_->absorb(condition)) {
      return true;
    }
    if (reason_.empty()) {
      conditions_.push_back(condition);
    }
    return reason_.empty();
  }

  bool split_by(std::size_t column) override { return input_->split_by(column); }

  bool resume_from(Checkpoint& checkpoint) override { return input_->resume_from(checkpoint); }

  std::string explain() const override {
    return input_->explain() + "keep rows where " + list_exprs(conditions_, " and ") + "\n";
  }

  void run(const Demand& demand, Consumer& consumer) override {
    const Selection selection(conditions_, demand.columns);
    const Selection::OnDropped count = [this](std::size_t rows) {
      if (rows != 0 && !reason_.empty()) {
        engine_.recorder().count_left_out(reason_, rows);
      }
    };
    Step step(consumer, [&](const Task& task, const Batch& batch) {
      selection.push(batch, consumer, task, count);
    });
    input_->run({selection.used(), no_limit, demand.needs_order}, step);
  }

 private:
  Engine& engine_;
  OperatorPtr input_;
  std::vector<ExprPtr> conditions_;
  std::string reason_;
};

}  // namespace

OperatorPtr filter(Engine& engine, OperatorPtr input, const ExprPtr& condition) {
  std::vector<ExprPtr> left_over;
  for (const ExprPtr& part : conjuncts(condition)) {
    if (!input->absorb(part)) {
      left_over.push_back(part);
    }
  }
  if (left_over.empty()) {
    return input;
  }
  return std::make_unique<Filter>(engine, std::move(input), std::move(left_over), "");
}

OperatorPtr counted_filter(Engine& engine, OperatorPtr input, ExprPtr condition,
                           std::string reason) {
  return std::make_unique<Filter>(engine, std::move(input), std::vector{std::move(condition)},
                                  std::move(reason));
}

}  // namespace quern::detail
