#include "series/function.h"

#include "expr/loops.h"
#include "quern/error.h"

namespace quern::detail {

void write_sum(Column& out, std::size_t row, Int128 sum, const std::string& written,
               Faults& faults) {
  Storage::words(out)[row] = static_cast<std::uint64_t>(sum);
  if (static_cast<std::int64_t>(sum) != sum) {
    add_fault(faults, row, "integer overflow in " + in_quotes(written));
    out.set_null(row);
  }
}

SeriesFunctions built_in_series_functions() {
  SeriesFunctions functions;
  add_shifts(functions);
  add_running(functions);
  add_moving(functions);
  add_window_functions(functions);
  add_indicators(functions);
  add_mean_rank(functions);
  return functions;
}

ExprPtr along(const Call& call, SeriesScope& scope, const std::string& name,
              std::vector<ExprPtr> arguments) {
  Call inner = call.as(name, std::move(arguments));
  return built_in_series_functions().at(name)(inner, scope);
}

}  // namespace quern::detail
