#include "quern/stocks/generate.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "stocks/market.h"

namespace quern::stocks {
namespace {

using namespace detail;

/// A position is a row.
class PriceSource final : public Source {
 public:
  explicit PriceSource(const GenerateOptions& options)
      : options_(options),
        tickers_(options.symbols),
        random_(options.seed),
        market_(market_levels(random_, options.days)) {}

  Schema schema() const override {
    return {{"exchange", Type::Text}, {"symbol", Type::Text},  {"date", Type::Date},
            {"open", Type::Float64},  {"high", Type::Float64}, {"low", Type::Float64},
            {"close", Type::Float64}, {"volume", Type::Int64}, {"adj_close", Type::Float64}};
  }

  std::uint64_t size() const override { return options_.symbols * options_.days; }
  std::uint64_t bytes_per_position() const override { return 56; }

  std::string fingerprint() const override {
    return fmt::format("quern {} makes up {} symbols, {} days, order {} and seed {}\n", version(),
                       options_.symbols, options_.days, static_cast<int>(options_.order),
                       options_.seed);
  }
  std::string describe() const override {
    return fmt::format("generated from seed {}", options_.seed);
  }

  void read(Split split, Scan& scan) const override {
    for (std::uint64_t first = split.begin; first < split.end; first += batch_rows) {
      scan.emit(make_batch(first, std::min(batch_rows, split.end - first)));
    }
  }

 private:
  enum Place : std::uint8_t { Exchange, Symbol, Date, Open, High, Low, Close, Volume, AdjClose };

  Batch make_batch(std::uint64_t first, std::size_t rows) const {
    std::vector<Column> columns;
    for (const Field& field : schema()) {
      columns.emplace_back(field.type, field.type == Type::Text ? 0 : rows);
    }
    const bool by_symbol = options_.order == GenerateOptions::Order::Symbol;
    const std::uint64_t run = by_symbol ? options_.days : options_.symbols;
    for (std::size_t row = 0; row < rows;) {
      const std::uint64_t outer = (first + row) / run;
      const std::uint64_t inner = (first + row) % run;
      const std::size_t count = by_symbol ? std::min(rows - row, run - inner) : 1;
      fill(columns, row, by_symbol ? outer : inner, by_symbol ? inner : outer, count);
      row += count;
    }
    Batch batch(rows);
    for (Column& column : columns) {
      batch.add(std::move(column));
    }
    return batch;
  }

  // Sets `count` rows from `row` to one symbol's days from `day`.
  void fill(std::vector<Column>& columns, std::size_t row, std::uint64_t symbol, std::uint64_t day,
            std::size_t count) const {
    const Ticker ticker = tickers_[symbol];
    const Stock stock(random_[ticker.code]);
    for (const std::size_t end = row + count; row < end; ++row, ++day) {
      const Bar bar = stock.bar(day, market_[day]);
      columns[Exchange].append_text(ticker.exchange);
      columns[Symbol].append_text(ticker.text);
      columns[Date].ints()[row] = date_of(day);
      for (std::size_t i = 0; i < bar.prices.size(); ++i) {
        columns[Open + i].floats()[row] = bar.prices[i];
      }
      columns[Volume].ints()[row] = bar.volume;
      columns[AdjClose].floats()[row] = bar.adj_close;
    }
  }

  GenerateOptions options_;
  Tickers tickers_;
  Random random_;
  std::vector<Step> market_;
};

}  // namespace

Dataset generate_prices(Context& context, const GenerateOptions& options) {
  check_size(options.symbols, options.days);
  return read(context, std::make_shared<PriceSource>(options));
}

}  // namespace quern::stocks
