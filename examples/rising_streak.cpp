// For each symbol, the most days in a row on which it closed higher than the day before.

#include <quern/quern.h>

#include <optional>

namespace {

void longest_streak(quern::Group& days, quern::BatchBuilder& out) {
  std::optional<double> previous;
  std::optional<std::int64_t> last_day;
  std::int64_t streak = 0;
  std::int64_t longest = 0;
  for (const quern::Batch& rows : days) {
    const auto dates = rows["date"].ints();
    const auto closes = rows["close"].floats();
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      streak = previous && closes[row] > *previous ? streak + 1 : 0;
      previous = closes[row];
      if (streak > longest) {
        longest = streak;
        last_day = dates[row];
      }
    }
  }
  out.add({longest, last_day});
}

}  // namespace

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    const quern::Dataset streaks =
        quern::read(context, std::vector<std::string>(argv + 1, argv + argc))
            .select("symbol, date(date) as date, cast(close as float64) as close")
            .require("date is not null and close is not null", "no date or no close")
            .over("symbol", "date")
            .reduce({{"days", quern::Type::Int64}, {"last_day", quern::Type::Date}},
                    longest_streak);
    quern::write(streaks, "-");
  });
}
