#include "quern/stocks/changes.h"

namespace quern::stocks {

Dataset changes(const Prices& prices) {
  return prices.closes("diff(close) as change, pct_change(close) as return");
}

}  // namespace quern::stocks
