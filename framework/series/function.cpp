#include "series/function.h"

namespace quern::detail {

SeriesFunctions built_in_series_functions() {
  SeriesFunctions functions;
  add_shifts(functions);
  return functions;
}

}  // namespace quern::detail
