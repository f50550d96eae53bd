#pragma once

#include <cstdint>

#include "quern/dataset.h"

namespace quern::stocks {

/// The size, order and seed of made-up prices.
struct GenerateOptions {
  enum class Order : std::uint8_t { Symbol, Date };

  std::uint64_t symbols = 100;
  std::uint64_t days = 2520;  ///< trading days
  Order order = Order::Symbol;
  std::uint64_t seed = 1;
};

/// Made-up daily prices, a row for each symbol and day. A row depends only on the seed, its symbol
/// and its day, so any rank can make any part, and both orders hold the same rows.
/// The columns are `exchange, symbol, date, open, high, low, close, volume, adj_close`. More than
/// 10 million symbols or 65,000 days are a usage Error.
Dataset generate_prices(Context& context, const GenerateOptions& options);

/// The same for trades and quotes.
struct TickOptions {
  std::uint64_t symbols = 100;
  std::uint64_t days = 5;
  GenerateOptions::Order order = GenerateOptions::Order::Date;
  std::uint64_t seed = 1;
};

/// Made-up trades, 1,000 a day for each symbol on average, of which one symbol has half:
/// `symbol, time, price, size`. The limits are those of prices.
Dataset generate_trades(Context& context, const TickOptions& options);

/// Four times as many quotes of the same market: `symbol, time, bid, ask, bid_size, ask_size`.
Dataset generate_quotes(Context& context, const TickOptions& options);

}  // namespace quern::stocks
