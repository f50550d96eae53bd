#pragma once

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

/// Each trade beside the latest quote of its symbol, sorted by symbol and time. The columns are the
/// trades' and then the quotes', less the symbol. `options.prefix` is always "quote_". Trades that
/// are told apart only by their files' names get a first column `symbol`. `is_same_day` matches
/// only quotes of the trade's day.
Dataset asof(const Prices& trades, const Prices& quotes, AsofOptions options = {},
             bool is_same_day = false);

/// Throws the usage Error that `asof` would, if the options make no sense.
void check(const AsofOptions& options);

}  // namespace quern::stocks
