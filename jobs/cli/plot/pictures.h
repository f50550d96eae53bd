// The picture of each stock job's result. The functions are collective.
#pragma once

#include <string>

#include "cli/plot/figure.h"
#include "quern/dataset.h"

namespace quern::cli {

Figure draw_yearly(const Dataset& result);
Figure draw_changes(const Dataset& result);
Figure draw_moving(const Dataset& result, const std::string& window);
/// Instants are shown on the clock of `zone`, if there is one.
Figure draw_bars(const Dataset& result, const std::string& every, const std::string& zone);
Figure draw_risk(const Dataset& result);

}  // namespace quern::cli
