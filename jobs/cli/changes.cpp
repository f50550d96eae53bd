#include "quern/stocks/changes.h"

#include "cli/plot/pictures.h"
#include "cli/stock_job.h"

namespace quern::cli {

Command changes_command() {
  return stock_command(
      {.name = "changes",
       .summary = "Compare each close with the one before",
       .details = "The result has each symbol's closes in the order of time, adjusted if the input "
                  "has such, with their change and their return.",
       .examples = {"quern changes prices/ -o changes.csv",
                    "quern changes prices/ --symbols KO --plot returns.png"}},
      {.plan = stocks::changes, .draw = draw_changes});
}

}  // namespace quern::cli
