#pragma once

#include <string>

#include "quern/stocks/prices.h"

namespace quern::stocks::detail {

/// The `date` of each market day, and its `day`, which counts from 1. They are the calendar's, else
/// those on which over half of the symbols whose `rows` span the date have a close. `rows` have a
/// `symbol` and a `date`, and are read twice. `has_close` is true once for a symbol and date.
Dataset market_days(const Prices& prices, const Dataset& rows, const std::string& has_close);

struct Daily {
  /// `symbol`, `date` and the day's last `close`, which may be null, in no order.
  Dataset closes;
  /// As from `market_days`.
  Dataset days;
};

Daily daily_closes(const Prices& prices);

/// Those of `closes` that are not null. The summary counts the rest for each use of the result, so
/// filter them first.
Dataset present_closes(const Prices& prices, const Dataset& closes);

/// The present closes with the columns of their days, which are null on other days, and then
/// `columns`. Those run along each symbol's market days, as if no other day lay between them.
Dataset along_market_days(const Prices& prices, const Daily& daily, const std::string& columns);

/// One of such columns.
constexpr const char* daily_return = "(case when diff(day) = 1 then pct_change(close) end)";

}  // namespace quern::stocks::detail
