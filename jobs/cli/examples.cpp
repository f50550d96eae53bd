#include "cli/examples.h"

#include <map>

namespace quern::cli {

const std::vector<std::string>& examples_of(const std::string& name) {
  static const std::map<std::string, std::vector<std::string>> examples = {
      {"yearly",
       {"quern yearly prices.csv --plot gains.png",
        "quern yearly 'daily/*.csv' --symbols IBM,KO --from 2020-01-01 -o yearly.csv",
        "quern yearly dax.csv --role open=Erster --role close=Schlusskurs",
        "quern yearly prices/ --where \"volume > 0 and exchange = 'NYSE'\"",
        "mpirun -n 4 --bind-to none quern yearly prices/ -o yearly.csv"}},
      {"changes",
       {"quern changes prices/ -o changes.csv",
        "quern changes prices/ --symbols KO --plot returns.png"}},
      {"moving",
       {"quern moving prices/ --window 20",
        "quern moving prices/ --window 90d --symbols KO --plot band.svg"}},
      {"bars",
       {"quern bars trades.csv --every 5m --plot candles.png",
        "quern bars trades/ --every 1h --tz America/New_York --hours 09:30-16:00",
        "quern bars daily.csv --every 1mo"}},
      {"asof",
       {"quern asof trades.csv --quotes quotes.csv -o joined.csv",
        "quern asof trades/ --quotes quotes/ --tolerance 5s --right-where 'bid > 0'"}},
      {"risk",
       {"quern risk prices/ --from 2020-01-01 --risk-free 0.04 --plot risk.pdf",
        "quern risk bitcoin.csv --periods 365"}},
      {"check",
       {"quern check prices/", "quern check prices/ --rows --symbols KO",
        "quern check today.csv --fail duplicates,not_positive"}},
      {"adjust",
       {"quern adjust raw/ --actions actions.csv -o adjusted.parquet",
        "quern adjust yahoo/ --actions dividends.csv --only dividends"}},
      {"returns",
       {"quern returns prices/ --every 1mo -o monthly.csv",
        "quern returns prices/ --every 1y --symbols KO --plot years.png"}},
      {"beta",
       {"quern beta prices/ --market SPY --plot betas.png",
        "quern beta prices/ --market-input index.csv --window 252"}},
      {"correlations",
       {"quern correlations prices/ --from 2020-01-01 -o pairs.parquet",
        "quern correlations prices/ --symbols KO,PEP,MCD --plot heat.png"}},
      {"portfolios",
       {"quern portfolios prices/ --signal \"lag(close, '1mo') / lag(close, '12mo')\" "
        "--plot momentum.png",
        "quern portfolios prices/ --signal 'moving_std(pct_change(close), 60)' "
        "--groups 5 --among 'raw_close > 5'"}},
      {"realized",
       {"quern realized trades/ --every 5m --hours 09:30-16:00 --tz America/New_York",
        "quern realized minutes.csv --every 5m --calendar days.csv --stamped end"}},
      {"spreads",
       {"quern spreads trades.csv --quotes quotes.csv",
        "quern spreads trades/ --quotes quotes/ --exchange ex --horizon 5m"}},
      {"stream",
       {"quern stream prices/ --skip 1 --mapper 'cut -d, -f2,7'",
        "quern stream books/ --mapper 'Rscript map.R' --reducer 'Rscript reduce.R' -o counts.txt"}},
      {"import",
       {"quern import prices/ --into db/prices --partition 'value:year(date)' --key symbol,date",
        "quern import today.csv --into db/prices --mode upsert",
        "quern import prices/ --into 'sqlite:prices.db?table=prices' --key symbol,date",
        "quern import quotes/ --into db/quotes --select 'file_stem() as symbol, *' --sort-by "
        "symbol,time"}},
      {"generate prices",
       {"quern generate prices -o prices.csv",
        "quern generate prices --symbols 4000 --days 5000 --order date -o big.csv"}},
      {"generate trades", {"quern generate trades --symbols 1000 --days 20 -o trades.csv"}},
      {"generate quotes", {"quern generate quotes --symbols 1000 --days 5 -o quotes.csv"}},
  };
  return examples.at(name);
}

}  // namespace quern::cli
