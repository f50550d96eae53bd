#pragma once

#include <cstdint>

#include "quern/dataset.h"

namespace quern::stocks {

struct GenerateOptions {
  enum class Order { Symbol, Date };

  std::uint64_t symbols = 100;
  std::uint64_t days = 2520;  ///< trading days
  Order order = Order::Symbol;
  std::uint64_t seed = 1;
};

/// Made-up daily prices, a row for each symbol and day. A row depends only on the seed, its symbol
/// and its day, so any rank can make any part, and both orders hold the same rows.
Dataset generate_prices(Context& context, const GenerateOptions& options);

}  // namespace quern::stocks
