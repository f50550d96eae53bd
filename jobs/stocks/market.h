// The made-up market that all generators draw on.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "quern/error.h"
#include "stocks/random.h"

namespace quern::stocks::detail {

constexpr std::uint64_t max_symbols = 10'000'000;
constexpr std::uint64_t max_days = 65'000;  // keeps the dates within the range of timestamps
constexpr std::uint64_t letters = 26;
constexpr std::uint64_t batch_rows = 2048;

inline std::int64_t date_of(std::uint64_t day) {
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

inline double whole_cents(double cents) {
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
    const Step own = walk(walk_, day);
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

  /// The middle of bid and ask in cents, when `part` of a day's trading is over.
  double middle(std::uint64_t day, Step market, double part) const {
    constexpr std::uint64_t steps = 4096;
    const Step own = walk(walk_, day);
    const double from = volatility_ * own.from + beta_ * market.from;
    const double to = volatility_ * own.to + beta_ * market.to;
    const double wander = walk(days_[day], static_cast<std::uint64_t>(part * steps)).to;
    return 1500 * growth(level_ + from + part * (to - from) + volatility_ / 128 * wander);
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

/// The logarithm of the market's level, by day.
inline std::vector<Step> market_levels(Random random, std::uint64_t days) {
  std::vector<Step> levels;
  for (std::uint64_t day = 0; day < days; ++day) {
    const Step step = walk(random[0], day);
    levels.push_back({0.008 * step.from, 0.008 * step.to});
  }
  return levels;
}

inline void check_size(std::uint64_t symbols, std::uint64_t days) {
  if (symbols > max_symbols || days > max_days) {
    const bool is_days = symbols <= max_symbols;
    throw Error::usage(std::to_string(is_days ? days : symbols) + (is_days ? " days" : " symbols") +
                       " are more than the limit of " +
                       std::to_string(is_days ? max_days : max_symbols));
  }
}

}  // namespace quern::stocks::detail
