#include "quern/stocks/generate.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "quern/error.h"
#include "stocks/random.h"

namespace quern::stocks {
namespace {

using detail::growth;
using detail::Random;
using detail::Step;

constexpr std::uint64_t max_symbols = 10'000'000;
constexpr std::uint64_t max_days = 65'000;  // keeps the dates within the range of timestamps
constexpr std::uint64_t letters = 26;
constexpr std::uint64_t batch_rows = 2048;

std::int64_t date_of(std::uint64_t day) {
  constexpr std::uint64_t first_monday_of_2000 = 10959;
  return static_cast<std::int64_t>(first_monday_of_2000 + day / 5 * 7 + day % 5);
}

struct Ticker {
  std::string text;
  std::string_view exchange;
  std::uint64_t code = 0;  // differs where the text does
};

/// Distinct tickers in alphabetical order. Each has a stem from its own stretch of the alphabet;
/// those on NASDAQ have one more letter.
class Tickers {
 public:
  explicit Tickers(std::uint64_t count) : count_(count) {
    for (; stems_ < count; stems_ *= letters) {
      ++width_;
    }
  }

  Ticker operator[](std::uint64_t index) const {
    const Random random(index);
    const std::uint64_t first = index * stems_ / count_;
    std::uint64_t stem = first + random[0].below((index + 1) * stems_ / count_ - first);
    const std::uint64_t suffix = random[1].below(letters + 18);
    Ticker ticker{std::string(width_, 'A'), "NYSE", (stems_ + stem) * (letters + 1)};
    for (std::size_t i = width_; i-- > 0; stem /= letters) {
      ticker.text[i] = static_cast<char>('A' + stem % letters);
    }
    if (suffix < letters) {
      ticker.text += static_cast<char>('A' + suffix);
      ticker.exchange = "NASDAQ";
      ticker.code += suffix + 1;
    }
    return ticker;
  }

 private:
  std::uint64_t count_;
  std::uint64_t stems_ = letters * letters * letters;
  std::size_t width_ = 3;
};

struct Bar {
  std::array<double, 4> prices;  // open, high, low, close
  std::int64_t volume;
  double adj_close;
};

double whole_cents(double cents) {
  return static_cast<double>(std::max<std::int64_t>(static_cast<std::int64_t>(cents), 1)) / 100;
}

/// The logarithm of its price is a random walk of its own, plus a share of the market's.
class Stock {
 public:
  explicit Stock(Random random)
      : walk_(random[0]),
        days_(random[1]),
        level_(random[2].between(-1.5, 0.9)),
        volatility_(random[3].between(0.008, 0.022)),
        beta_(random[4].between(0.5, 1.5)),
        lots_(random[5].between(5, 9.5)),
        dividends_(random[6].between(0.1, 0.4)) {}

  Bar bar(std::uint64_t day, Step market) const {
    const Random random = days_[day];
    const Step own = detail::walk(walk_, day);
    const double before = level_ + volatility_ * own.from + beta_ * market.from;
    const double after = level_ + volatility_ * own.to + beta_ * market.to;
    const double open = 1500 * growth(before + 0.3 * volatility_ * random[0].noise());
    const double close = 1500 * growth(after);
    const double high = std::max(open, close) * (1 + random[1].between(0, volatility_));
    const double low = std::min(open, close) * (1 - random[2].between(0, volatility_));
    const double move = std::abs(after - before) / volatility_;
    const double lots = growth(lots_ + 0.3 * move + 0.3 * random[3].noise());
    const std::uint64_t quarter = day / 63;  // A dividend is paid as each one starts.
    const double adjustment = 1 - dividends_ * 40 / static_cast<double>(40 + quarter);
    return {{whole_cents(open), whole_cents(high), whole_cents(low), whole_cents(close)},
            100 * static_cast<std::int64_t>(lots),
            whole_cents(close * adjustment)};
  }

 private:
  Random walk_;
  Random days_;
  double level_;
  double volatility_;
  double beta_;
  double lots_;
  double dividends_;
};

/// A position is a row.
class PriceSource final : public Source {
 public:
  explicit PriceSource(const GenerateOptions& options)
      : options_(options), tickers_(options.symbols), random_(options.seed) {
    for (std::uint64_t day = 0; day < options.days; ++day) {
      const Step step = detail::walk(random_[0], day);
      market_.push_back({0.008 * step.from, 0.008 * step.to});
    }
  }

  Schema schema() const override {
    return {{"exchange", Type::Text}, {"symbol", Type::Text},  {"date", Type::Date},
            {"open", Type::Float64},  {"high", Type::Float64}, {"low", Type::Float64},
            {"close", Type::Float64}, {"volume", Type::Int64}, {"adj_close", Type::Float64}};
  }

  std::uint64_t size() const override { return options_.symbols * options_.days; }
  std::uint64_t bytes_per_position() const override { return 56; }

  std::string describe() const override {
    return fmt::format("generated from seed {}", options_.seed);
  }

  void read(Split split, Scan& scan) const override {
    for (std::uint64_t first = split.begin; first < split.end; first += batch_rows) {
      scan.emit(make_batch(first, std::min(batch_rows, split.end - first)));
    }
  }

 private:
  enum Place : std::uint8_t { Exchange, Symbol, Date, Open, Volume = Open + 4, AdjClose };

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
  std::vector<Step> market_;  // the logarithm of its level, by day
};

void check_size(std::uint64_t count, std::uint64_t limit, std::string_view what) {
  if (count > limit) {
    throw Error::usage(fmt::format("{} {} are more than the limit of {}", count, what, limit));
  }
}

}  // namespace

Dataset generate_prices(Context& context, const GenerateOptions& options) {
  check_size(options.symbols, max_symbols, "symbols");
  check_size(options.days, max_days, "days");
  return read(context, std::make_shared<PriceSource>(options));
}

}  // namespace quern::stocks
