#pragma once

#include <string>

#include "quern/stocks/prices.h"

namespace quern::stocks::detail {

/// An expression for a row's date by the sessions of `hours`. Times of day all count as of one.
std::string date_or_any(const Prices& prices, const std::string& hours);

/// The quotes with 0 < bid <= ask, as `symbol, date, time, bid, ask`. With a column of `exchange`s
/// they are the best of each one's latest, and without it several exchanges are an error.
Dataset usable_quotes(const Prices& quotes, const std::string& hours, const std::string& exchange);

}  // namespace quern::stocks::detail
