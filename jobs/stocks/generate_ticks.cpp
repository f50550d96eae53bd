#include <fmt/format.h>

#include "quern/stocks/generate.h"
#include "stocks/market.h"

namespace quern::stocks {
namespace {

using namespace detail;

enum class Kind : std::uint8_t { Trades, Quotes };

/// A position is a row. Each day's rows divide the hours from 09:30 to 16:00 evenly.
class TickSource final : public Source {
 public:
  TickSource(const TickOptions& options, Kind kind)
      : options_(options),
        kind_(kind),
        rows_a_day_(options.symbols * (kind == Kind::Trades ? 1000 : 4000)),
        tickers_(options.symbols),
        random_(options.seed),
        market_(market_levels(random_, options.days)) {}

  Schema schema() const override {
    if (kind_ == Kind::Trades) {
      return {{"symbol", Type::Text},
              {"time", Type::Timestamp},
              {"price", Type::Float64},
              {"size", Type::Int64}};
    }
    return {{"symbol", Type::Text}, {"time", Type::Timestamp}, {"bid", Type::Float64},
            {"ask", Type::Float64}, {"bid_size", Type::Int64}, {"ask_size", Type::Int64}};
  }

  std::uint64_t size() const override { return rows_a_day_ * options_.days; }
  std::uint64_t bytes_per_position() const override { return 48; }

  std::string fingerprint() const override {
    return fmt::format("quern {} makes up {} symbols, {} days, order {} and seed {} of kind {}\n",
                       version(), options_.symbols, options_.days, static_cast<int>(options_.order),
                       options_.seed, static_cast<int>(kind_));
  }
  std::string describe() const override {
    return fmt::format("generated from seed {}", options_.seed);
  }

  void read(Split split, Scan& scan) const override {
    for (std::uint64_t first = split.begin; first < split.end; first += batch_rows) {
      std::vector<Column> columns;
      for (const Field& field : schema()) {
        columns.emplace_back(field.type);
      }
      Batch batch(std::min(batch_rows, split.end - first));
      for (std::uint64_t row = first; row < first + batch.rows(); ++row) {
        append(row, columns);
      }
      for (Column& column : columns) {
        batch.add(std::move(column));
      }
      scan.emit(batch);
    }
  }

 private:
  // The symbol of rank k has 1 / (k (k + 1)) of the rows. Ranks are spread over the alphabet.
  Ticker draw_ticker(Random random) const {
    constexpr std::uint64_t range = std::uint64_t{1} << 32;
    constexpr std::uint64_t prime = 2'654'435'761;
    const std::uint64_t rank = range / (random.below(range) + 1);
    return tickers_[rank % options_.symbols * prime % options_.symbols];
  }

  static std::int64_t lots(Random random) {
    return 100 * static_cast<std::int64_t>(1 + 1000 / (random.below(1000) + 20));
  }

  void append(std::uint64_t row, std::vector<Column>& columns) const {
    constexpr std::int64_t micros_a_minute = 60'000'000;
    const Random random = random_[kind_ == Kind::Trades ? 1 : 2][row];
    const std::uint64_t day = row / rows_a_day_;
    const double part = (static_cast<double>(row % rows_a_day_) + random[0].between(0, 0.999)) /
                        static_cast<double>(rows_a_day_);
    const Ticker ticker = draw_ticker(random[1]);
    const double middle = Stock(random_[ticker.code]).middle(day, market_[day], part);
    const double half_spread = 0.5 + middle * random[2].between(0, 0.0004);
    const double bid = std::max(middle - half_spread, 1.0);
    columns[0].append_text(ticker.text);
    columns[1].append_int(1000 * ((date_of(day) * 24 * 60 + 9 * 60 + 30) * micros_a_minute +
                                  static_cast<std::int64_t>(part * 390 * micros_a_minute)));
    if (kind_ == Kind::Trades) {
      columns[2].append_float(
          whole_cents(bid + half_spread * static_cast<double>(random[3].below(3))));
      columns[3].append_int(lots(random[4]));
      return;
    }
    columns[2].append_float(whole_cents(bid));
    columns[3].append_float(whole_cents(bid + 2 * half_spread));
    columns[4].append_int(lots(random[3]));
    columns[5].append_int(lots(random[4]));
  }

  TickOptions options_;
  Kind kind_;
  std::uint64_t rows_a_day_;
  Tickers tickers_;
  Random random_;
  std::vector<Step> market_;
};

Dataset generate(Context& context, const TickOptions& options, Kind kind) {
  check_size(options.symbols, options.days);
  const Dataset rows = read(context, std::make_shared<TickSource>(options, kind));
  return options.order == GenerateOptions::Order::Symbol ? rows.order_by("symbol") : rows;
}

}  // namespace

Dataset generate_trades(Context& context, const TickOptions& options) {
  return generate(context, options, Kind::Trades);
}

Dataset generate_quotes(Context& context, const TickOptions& options) {
  return generate(context, options, Kind::Quotes);
}

}  // namespace quern::stocks
