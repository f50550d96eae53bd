#pragma once

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

/// Each close against the symbol's previous one: `symbol, date, close, change, return`.
Dataset changes(const Prices& prices);

}  // namespace quern::stocks
