#include "quern/functions.h"

#include <algorithm>

#include "columns/names.h"
#include "columns/rows.h"
#include "exec/engine.h"
#include "expr/syntax/tokens.h"

namespace quern {
namespace {

using detail::Call;
using detail::RowList;

// Frees the name of whatever it meant, and returns it as the parser spells it.
std::string claim_name(detail::Engine& engine, std::string_view name, bool has_code) {
  const auto tokens = detail::tokenize({std::string(name)});
  if (tokens[0].kind != detail::Token::Kind::Word || tokens[0].text != name ||
      detail::is_keyword(name)) {
    throw Error::usage(in_quotes(name) + " cannot be the name of a function");
  }
  if (!has_code) {
    throw Error::usage("the function " + in_quotes(name) + " has no code");
  }
  std::string key = detail::lower(name);
  // Plans are bound anew when they run, so a second meaning would change those already made.
  if (!engine.defined_names().insert(key).second) {
    throw Error::usage("the function " + in_quotes(name) + " is defined already");
  }
  engine.functions().erase(key);
  engine.aggregates().erase(key);
  engine.series_functions().erase(key);
  return key;
}

RowList rows_without_nulls(const Batch& batch) {
  RowList rows = detail::all_rows(batch.rows());
  for (const ColumnPtr& column : batch.columns()) {
    if (column->may_have_nulls()) {
      std::erase_if(rows, [&column](std::uint32_t row) { return column->is_null(row); });
    }
  }
  return rows;
}

// The caller makes the results null for the rows that it skips.
Column compute(const ColumnFunction& function, const Batch& in, const std::string& who) {
  const auto results = [&](const Batch& rows) {
    const Batch result(rows.rows(), {share(function.compute(rows))});
    return Column(detail::admit(result, {{"its result", function.result}}, who)[0]);
  };
  const RowList rows =
      function.handles_nulls ? detail::all_rows(in.rows()) : rows_without_nulls(in);
  if (rows.size() == in.rows() || rows.empty()) {
    return rows.empty() ? detail::null_column(function.result, in.rows()) : results(in);
  }
  RowList places(in.rows());
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    places[rows[i]] = i;
  }
  return detail::take(results(detail::take(in, rows)), places);
}

class SkipsNulls final : public Aggregator {
 public:
  explicit SkipsNulls(std::unique_ptr<Aggregator> inner) : inner_(std::move(inner)) {}

  void update(const Batch& arguments, std::span<const std::uint32_t> groups) override {
    RowList rows = rows_without_nulls(arguments);
    if (rows.size() == arguments.rows()) {
      inner_->update(arguments, groups);
    } else if (!rows.empty()) {
      const Batch kept = detail::take(arguments, rows);
      std::ranges::transform(rows, rows.begin(),
                             [groups](std::uint32_t row) { return groups[row]; });
      inner_->update(kept, rows);
    }
  }

  void grow(std::size_t groups) override { inner_->grow(groups); }
  Batch save() const override { return inner_->save(); }
  void merge(const Batch& states, std::span<const std::uint32_t> groups) override {
    inner_->merge(states, groups);
  }
  Column finish() const override { return inner_->finish(); }
  std::size_t bytes() const override { return inner_->bytes(); }

 private:
  std::unique_ptr<Aggregator> inner_;
};

}  // namespace

void define_function(Context& context, std::string_view name, ColumnFunction function) {
  const std::string key = claim_name(context.engine(), name, function.compute != nullptr);
  context.engine().note_user_code(&function.compute.target_type());
  context.engine().functions()[key] = [function = std::move(function)](Call& call) {
    call.convert_all(function.arguments);
    const auto kernel = [function, who = "the function " + call.name()](const Batch& in,
                                                                        detail::Faults&) {
      return compute(function, in, who);
    };
    return call.make_users(function.result, kernel,
                           function.handles_nulls ? detail::depends_on_all : detail::DependsOn());
  };
}

void define_aggregate(Context& context, std::string_view name, AggregateFunction function) {
  const std::string key = claim_name(context.engine(), name, function.make != nullptr);
  context.engine().note_user_code(&function.make.target_type());
  if (!function.handles_nulls) {
    function.make = [make = function.make]() -> std::unique_ptr<Aggregator> {
      auto inner = make();
      return inner ? std::make_unique<SkipsNulls>(std::move(inner)) : nullptr;
    };
  }
  context.engine().aggregates()[key] = [function = std::move(function)](Call& call) {
    call.convert_all(function.arguments);
    return detail::Aggregate{.type = function.result,
                             .arguments = call.arguments(),
                             .make = function.make,
                             .handles_nulls = function.handles_nulls};
  };
}

}  // namespace quern
