#include "columns/building.h"
#include "runtime/rounds.h"
#include "runtime/steps.h"

namespace quern::detail {
namespace {

class Map final : public Operator {
 public:
  Map(OperatorPtr input, Schema schema, MapFunction function)
      : Operator(std::move(schema)),
        input_(without_hidden(std::move(input))),
        function_(std::move(function)) {}

  bool resume_from(Checkpoint& checkpoint) override { return input_->resume_from(checkpoint); }

  std::string explain() const override {
    return input_->explain() + "map to " + list_fields(schema()) + "\n";
  }

  void run(const Demand& demand, Consumer& consumer) override {
    const auto names = std::make_shared<const Schema>(input_->schema());
    Step step(consumer, [&](const Task& task, const Batch& batch) {
      BatchBuilder out =
          Building::start(schema(), [&](const Batch& rows) { push(consumer, task, rows); });
      try {
        function_(Batch(batch.rows(), batch.columns(), names), out);
        Building::flush(out);
      } catch (const RowError& error) {
        throw Error(error.fault.cause, error.fault.hint);  // Its row is none of the input's.
      }
    });
    input_->run({std::vector<bool>(names->size(), true), no_limit, demand.needs_order}, step);
  }

 private:
  OperatorPtr input_;
  MapFunction function_;
};

}  // namespace

OperatorPtr map(OperatorPtr input, Schema schema, MapFunction function) {
  return std::make_unique<Map>(std::move(input), std::move(schema), std::move(function));
}

}  // namespace quern::detail
