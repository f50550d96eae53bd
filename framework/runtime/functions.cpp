#include "quern/functions.h"

#include <algorithm>

#include "columns/names.h"
#include "columns/rows.h"
#include "expr/tokens.h"
#include "runtime/engine.h"

namespace quern {
namespace {

using detail::Call;

// Frees the name of whatever it meant, and returns it as the parser spells it.
std::string claim_name(detail::Engine& engine, std::string_view name, bool has_code) {
  const auto tokens = detail::tokenize(name);
  if (tokens[0].kind != detail::Token::Kind::Word || tokens[0].text != name ||
      detail::is_keyword(name)) {
    throw Error::usage(in_quotes(name) + " cannot be the name of a function");
  }
  if (!has_code) {
    throw Error::usage("the function " + in_quotes(name) + " has no code");
  }
  std::string key = detail::lower(name);
  engine.functions().erase(key);
  engine.aggregates().erase(key);
  engine.series_functions().erase(key);
  return key;
}

}  // namespace

void define_function(Context& context, std::string_view name, ColumnFunction function) {
  const std::string key = claim_name(context.engine(), name, function.compute != nullptr);
  context.engine().functions()[key] = [function = std::move(function)](Call& call) {
    call.convert_all(function.arguments);
    const auto kernel = [function, who = "the function " + call.name()](const Batch& in,
                                                                        detail::Faults&) {
      const Batch result(in.rows(), {share(function.compute(in))});
      return Column(detail::admit(result, {{"its result", function.result}}, who)[0]);
    };
    return call.make(function.result, kernel,
                     function.handles_nulls ? detail::depends_on_all : detail::DependsOn());
  };
}

void define_aggregate(Context& context, std::string_view name, AggregateFunction function) {
  const std::string key = claim_name(context.engine(), name, function.make != nullptr);
  context.engine().aggregates()[key] = [function = std::move(function)](Call& call) {
    call.convert_all(function.arguments);
    return detail::Aggregate{function.result, call.arguments(), function.make};
  };
}

}  // namespace quern
