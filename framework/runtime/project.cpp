#include <algorithm>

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

  bool split_by(std::size_t column) override {
    return is_plain(column) && input_->split_by(columns_[column]->column);
  }

  std::optional<SortedRows> sorted_rows(const std::vector<std::size_t>& keys) const override {
    std::vector<std::size_t> theirs;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!is_plain(i)) {
        return std::nullopt;
      }
      theirs.push_back(columns_[i]->column);
    }
    std::vector<std::size_t> their_keys(keys.size());
    std::ranges::transform(keys, their_keys.begin(), [&](std::size_t key) { return theirs[key]; });
    std::optional<SortedRows> sorted = input_->sorted_rows(their_keys);
    if (sorted) {
      sorted->look_up = [theirs, width = input_->schema().size(), look_up = sorted->look_up](
                            const Bounds& range, const std::vector<bool>& columns,
                            const auto& on_rows) {
        std::vector<bool> wanted(width);
        for (std::size_t i = 0; i < theirs.size(); ++i) {
          wanted[theirs[i]] = wanted[theirs[i]] || columns[i];
        }
        look_up(range, wanted, [&](const Batch& rows) { on_rows(pick_columns(rows, theirs)); });
      };
    }
    return sorted;
  }

  bool resume_from(Checkpoint& checkpoint) override { return input_->resume_from(checkpoint); }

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
    Demand of_input{std::vector<bool>(input_->schema().size()), demand.limit, demand.needs_order,
                    demand.round_bytes};
    mark_columns(wanted, of_input.columns);
    input_->run(of_input, step);
  }

 private:
  bool is_plain(std::size_t i) const {
    return columns_[i] && columns_[i]->kind == Expr::Kind::Column;
  }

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
