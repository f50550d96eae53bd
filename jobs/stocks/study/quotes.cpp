#include "stocks/study/quotes.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

#include "stocks/mixing.h"
#include "stocks/names.h"

namespace quern::stocks::detail {
namespace {

// A side of 0 or null is one that the exchange has withdrawn.
void form_best(Group& day, BatchBuilder& out) {
  constexpr double none = std::numeric_limits<double>::infinity();
  std::map<std::string, std::pair<double, double>, std::less<>> latest;
  for (const Batch& rows : day) {
    const Column& exchanges = rows["exchange"];
    const std::span times = rows["time"].ints();
    const std::span bids = rows["bid"].floats();
    const std::span asks = rows["ask"].floats();
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      latest[std::string(exchanges.text(row))] = {bids[row], asks[row] > 0 ? asks[row] : none};
      std::pair best(0.0, none);
      for (const auto& [exchange, quote] : latest) {
        best = {std::max(best.first, quote.first), std::min(best.second, quote.second)};
      }
      out.add({times[row], best.first, best.second == none ? 0 : best.second});
    }
  }
}

Dataset expecting_one_exchange(const Dataset& rows, const std::string& column) {
  return rows.watch("symbol", "min(exchange), max(exchange)", [column](const Batch& symbols) {
    for (std::size_t row = 0; row < symbols.rows(); ++row) {
      if (symbols[1].text(row) != symbols[2].text(row)) {
        throw Error(fmt::format("the quotes of {} are of several exchanges, such as {} and {}",
                                shown_text(symbols[0], row), shown_text(symbols[1], row),
                                shown_text(symbols[2], row)),
                    "form the best of them with " + data_setting("exchange", column) +
                        ", or keep one with " + mark({.name = "where", .input = "right"}));
      }
    }
  });
}

}  // namespace

std::string date_or_any(const Prices& prices, const std::string& hours) {
  return prices.time_type() == Type::Time ? "date '1970-01-01'" : prices.date(hours);
}

Dataset usable_quotes(const Prices& quotes, const std::string& hours, const std::string& exchange) {
  const Schema schema = quotes.columns();
  const auto named = std::ranges::find_if(schema, is_named_for_exchange);
  const std::string column = !exchange.empty()       ? schema[field_index(schema, exchange)].name
                             : named != schema.end() ? named->name
                                                     : "";
  Dataset rows = quotes.all_rows(
      {Role::Bid, Role::Ask},
      date_or_any(quotes, hours) + " as date" +
          (column.empty() ? "" : ", cast(" + quote_name(column) + " as text) as exchange"));
  if (!exchange.empty()) {
    rows =
        rows.over("symbol, date", "time")
            .reduce({{"time", quotes.time_type()}, {"bid", Type::Float64}, {"ask", Type::Float64}},
                    form_best);
  } else if (!column.empty()) {
    rows = expecting_one_exchange(rows, column);
  }
  return rows.require("(0 < bid and bid <= ask) is true", "a quote without 0 < bid <= ask")
      .select("symbol, date, time, bid, ask");
}

}  // namespace quern::stocks::detail
