#pragma once

#include <cstdint>

#include "quern/dataset.h"

namespace quern::stocks {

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

}  // namespace quern::stocks
