// The picture of each stock job's result. The functions are collective.
#pragma once

#include <string>

#include "catalog/plot/figure.h"
#include "quern/dataset.h"

namespace quern::catalog {

Figure draw_yearly(const Dataset& result);
Figure draw_changes(const Dataset& result);
Figure draw_moving(const Dataset& result, const std::string& window);
/// Instants are shown on the clock of `zone`, if there is one.
Figure draw_bars(const Dataset& result, const std::string& every, const std::string& zone);
Figure draw_risk(const Dataset& result);
/// The expression `value` along each symbol's times, which are the second column.
Figure draw_line(const Dataset& result, const std::string& value, const std::string& title,
                 const std::string& y_name);
Figure draw_betas(const Dataset& result);
Figure draw_correlations(const Dataset& result);
Figure draw_portfolios(const Dataset& result, std::size_t groups);

}  // namespace quern::catalog
