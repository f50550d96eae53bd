#pragma once

#include <string>
#include <vector>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

/// Splits and dividends, as `symbol, date, split, dividend`. The date is the ex-date, and a split
/// is of new shares for one old. The input may lack one of the two. Collective.
Dataset read_actions(Context& context, const std::vector<std::string>& inputs,
                     PriceOptions options = {});
Dataset read_actions(Context& context, const Input& input, PriceOptions options = {});

struct AdjustOptions {
  bool splits = true;
  bool dividends = true;
};

/// Raw prices, adjusted for the `actions` after them: `symbol, date, open, high, low, close,
/// volume, factor`, less what the input lacks. Actions after the prices' `to` do not count.
Dataset adjust(const Prices& prices, const Dataset& actions, const AdjustOptions& options = {});

}  // namespace quern::stocks
