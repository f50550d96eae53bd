// The yearly table with each stage spelled out. The map turns prices into whole cents, the combiner
// adds them up on each thread and across ranks, and the reduce goes through each symbol's years.

#include <quern/quern.h>

#include <chrono>
#include <cmath>

namespace {

using quern::Batch;
using quern::Type;

void to_cents(const Batch& in, quern::BatchBuilder& out) {
  const quern::Column& symbols = in["symbol"];
  const auto dates = in["date"].ints();
  const auto opens = in["open"].floats();
  const auto closes = in["close"].floats();
  for (std::size_t row = 0; row < in.rows(); ++row) {
    const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(dates[row]))};
    out.add({{symbols, row},
             static_cast<int>(day.year()),
             std::llround(100 * opens[row]),
             std::llround(100 * closes[row])});
  }
}

/// Integers add up the same in any order, as a combiner's states must.
class Total final : public quern::Aggregator {
 public:
  void grow(std::size_t groups) override { totals_.resize(groups); }

  void update(const Batch& arguments, std::span<const std::uint32_t> groups) override {
    const auto cents = arguments[0].ints();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      totals_[groups[row]] += cents[row];
    }
  }

  Batch save() const override { return Batch(totals_.size(), {quern::share(finish())}); }
  void merge(const Batch& states, std::span<const std::uint32_t> groups) override {
    update(states, groups);
  }

  quern::Column finish() const override {
    quern::Column totals(Type::Int64);
    for (const std::int64_t total : totals_) {
      totals.append_int(total);
    }
    return totals;
  }

  std::size_t bytes() const override { return totals_.size() * sizeof(std::int64_t); }

 private:
  std::vector<std::int64_t> totals_;
};

void to_gains(quern::Group& symbol, quern::BatchBuilder& out) {
  for (const Batch& years : symbol) {
    for (std::size_t row = 0; row < years.rows(); ++row) {
      const auto open = static_cast<double>(years["open"].ints()[row]);
      const auto close = static_cast<double>(years["close"].ints()[row]);
      out.add({{years["year"], row},
               {years["days"], row},
               open / 100,
               close / 100,
               (close - open) / 100});
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    quern::define_aggregate(context, "total",
                            {{Type::Int64}, Type::Int64, [] { return std::make_unique<Total>(); }});
    const quern::Schema cents = {{"symbol", Type::Text},
                                 {"year", Type::Int64},
                                 {"open", Type::Int64},
                                 {"close", Type::Int64}};
    const quern::Schema gains = {{"year", Type::Int64},
                                 {"days", Type::Int64},
                                 {"open_sum", Type::Float64},
                                 {"close_sum", Type::Float64},
                                 {"gain", Type::Float64}};
    const quern::ReadOptions types = {
        .types = {{"date", Type::Date}, {"open", Type::Float64}, {"close", Type::Float64}}};
    const quern::Dataset yearly =
        quern::read(context, std::vector<std::string>(argv + 1, argv + argc), types)
            .select("symbol, date, open, close")
            .require("not (date is null or open is null or close is null)", "a missing value")
            .map(cents, to_cents)
            .group_by("symbol, year")
            .aggregate("count(*) as days, total(open) as open, total(close) as close")
            .over("symbol", "year")
            .reduce(gains, to_gains);
    quern::write(yearly, "-");
  });
}
