#include "quern/stocks/changes.h"

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"

namespace quern::catalog {

Entry changes_entry() {
  return stock_entry(
      {.name = "changes",
       .summary = "Compare each close with the one before",
       .details = "The result has each symbol's closes in the order of time, adjusted if the input "
                  "has such, with their change and their return."},
      {.plan = stocks::changes, .draw = draw_changes});
}

}  // namespace quern::catalog
