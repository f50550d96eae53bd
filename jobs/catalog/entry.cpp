#include "catalog/entry.h"

namespace quern::catalog {

std::vector<EntryMaker> stock_jobs() {
  return {yearly_entry,       changes_entry,    moving_entry,   bars_entry,    asof_entry,
          risk_entry,         check_entry,      adjust_entry,   returns_entry, beta_entry,
          correlations_entry, portfolios_entry, realized_entry, spreads_entry};
}

std::vector<EntryMaker> generators() {
  return {generate_prices_entry, generate_trades_entry, generate_quotes_entry};
}

}  // namespace quern::catalog
