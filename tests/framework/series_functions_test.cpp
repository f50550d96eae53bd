#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "columns/calendar.h"
#include "series/function.h"
#include "support/samples.h"
#include "support/table.h"

namespace quern::test {
namespace {

using detail::nanos_per_day;
using detail::RowList;
using detail::RowSpan;

/// Binds one series function, along column 2 of a batch.
class Scope final : public detail::SeriesScope {
 public:
  Scope(const std::string& text, const Batch& in)
      : along_{{detail::column_expr(Schema(3, {"t", in[2].type()}), 2), false, false}} {
    const detail::Syntax syntax = detail::parse_expression(text);
    detail::Call call = bind_call(syntax, in[0].type(), in[1].type());
    detail::built_in_series_functions().at(syntax.text)(call, *this);
  }

  const std::vector<Along>& along() const override { return along_; }
  detail::FrameRule frame() const override { return {}; }
  bool takes_passes() const override { return true; }
  detail::ExprPtr add(detail::SeriesFunction added, std::string /*text*/) override {
    function = std::move(added);
    return nullptr;
  }

  detail::SeriesFunction function;

 private:
  std::vector<Along> along_;
};

// Runs pieces of random lengths. Between them the state is kept, saved and loaded, or made anew
// from the overlap.
Column in_pieces(Random& random, const detail::SeriesFunction& function, const Batch& arguments,
                 RowSpan starts) {
  Column results(function.type);
  auto state = function.make();
  detail::Faults faults;
  while (results.size() < arguments.rows()) {
    const std::size_t begin = results.size();
    const std::size_t rows =
        std::min(1 + random.below(random.one_in(2) ? 3 : 40), arguments.rows() - begin);
    const Batch piece = detail::slice(arguments, begin, rows);
    RowList own;
    for (const std::uint32_t start : starts) {
      if (start >= begin && start < begin + rows) {
        own.push_back(static_cast<std::uint32_t>(start - begin));
      }
    }
    results.append(state->run({piece, own, false}, faults), 0, rows);
    const std::size_t overlap = own.empty() ? state->overlap(piece).value_or(rows) : rows;
    if (overlap < rows && random.one_in(2)) {
      const std::size_t count = std::max<std::size_t>(overlap, 1);
      state = function.make();
      state->run({detail::slice(piece, rows - count, count), {}, false}, faults);
    } else if (random.one_in(2)) {
      detail::Bytes saved;
      state->save(saved);
      detail::WireReader in(saved);
      state = function.make();
      state->load(in);
    }
  }
  return results;
}

// Ascending, with ties, gaps and the ends of long months; then perhaps nulls.
void append_times(Random& random, Column& times, std::size_t rows) {
  const std::int64_t hours = random.pick(std::array{8, 30, 200});
  std::int64_t hour = std::int64_t{19'740} * 24;  // 2024-01-18
  for (const std::size_t end = times.size() + rows; times.size() < end;) {
    hour += random.one_in(5) ? 0 : random.between(0, hours) + (random.one_in(25) ? 27 * 24 : 0);
    times.append_int(times.type() == Type::Date ? hour / 24 : hour * detail::nanos_per_hour);
  }
  for (std::size_t nulls = random.below(3); nulls != 0; --nulls) {
    times.append_null();
  }
}

/// A row to judge. `rows` are those of its series up to it.
struct Case {
  Batch values;  ///< x, and y if the function takes it
  const Column& times;
  RowList rows;
  const Column& results;

  std::size_t row() const { return rows.back(); }
  std::string result() const { return shown(results, row()); }
};

void check_random_series(const std::string& text, const std::vector<Type>& types,
                         const std::function<void(const Case&)>& check) {
  Random random(text.size());
  for (int round = 0; round < 16 && !testing::Test::HasFailure(); ++round) {
    Column times(random.one_in(3) ? Type::Date : Type::Timestamp);
    RowList starts;
    while (times.size() < 60) {
      starts.push_back(static_cast<std::uint32_t>(times.size()));
      append_times(random, times, 1 + random.below(80));
    }
    Batch in(times.size());
    in.add(hard_values(random, random.pick(types), in.rows()));
    in.add(hard_values(random, random.pick(types), in.rows()));
    in.add(times);
    const detail::SeriesFunction function = Scope(text, in).function;
    detail::Faults faults;
    const Batch arguments = evaluate(function.arguments, in, faults);
    const Column whole = function.make()->run({arguments, starts, true}, faults);
    const Column cut = in_pieces(random, function, arguments, starts);
    const bool takes_y = text.find(", y") != std::string::npos;
    Case own{detail::columns_of(in, 0, takes_y ? 2 : 1), times, {}, whole};
    for (std::uint32_t row = 0; row < in.rows() && !testing::Test::HasFailure(); ++row) {
      SCOPED_TRACE(text + ", round " + std::to_string(round) + ", row " + std::to_string(row));
      if (std::ranges::binary_search(starts, row)) {
        own.rows.clear();
      }
      own.rows.push_back(row);
      EXPECT_EQ(shown(cut, row), own.result());
      check(own);
    }
  }
}

std::int64_t month_before(std::int64_t nanos) {
  using namespace std::chrono;
  const year_month_day date = year_month_day(sys_days(days(nanos / nanos_per_day))) - months(1);
  const sys_days day = date.ok() ? sys_days(date) : sys_days(date.year() / date.month() / last);
  return day.time_since_epoch().count() * nanos_per_day + nanos % nanos_per_day;
}

constexpr std::array windows{"1", "2", "9", "'36h'", "'1mo'"};

// The rows that a window sums up; none if its result is null.
RowList window_of(const Case& own, const std::string& window) {
  if (window[0] != '\'') {
    const std::size_t width = std::stoul(window);
    const RowList rows =
        complete_rows(own.values, RowSpan(own.rows).last(std::min(width, own.rows.size())));
    return rows.size() == width ? rows : RowList();
  }
  const auto nanos = [&](std::size_t row) {
    return own.times.ints()[row] * (own.times.type() == Type::Date ? nanos_per_day : 1);
  };
  const std::int64_t now = nanos(own.row());
  const std::int64_t cutoff = window == "'1mo'" ? month_before(now) : now - nanos_per_day * 3 / 2;
  RowList rows = complete_rows(own.values, own.rows);
  std::erase_if(rows,
                [&](auto row) { return own.times.is_null(own.row()) || nanos(row) <= cutoff; });
  return rows;
}

void expect_statistic(const Case& own, std::string_view name, const RowList& rows) {
  if (own.results.type() == Type::Int64) {
    detail::Int128 sum = 0;
    for (const std::uint32_t row : rows) {
      sum += own.values[0].ints()[row];
    }
    const auto narrow = static_cast<std::int64_t>(sum);
    EXPECT_EQ(own.result(), rows.empty() || narrow != sum ? "null" : std::to_string(narrow));
    return;
  }
  const double expected = exact_statistic(name, own.values, rows);
  EXPECT_TRUE(is_near(own.results, own.row(), expected, name == "sum" ? 0 : 3))
      << own.result() << " for " << expected;
}

std::string moving(std::string_view name, std::string_view window) {
  return fmt::format("moving_{}({}, {})", name, name == "corr" || name == "beta" ? "x, y" : "x",
                     window);
}

const std::vector numbers{Type::Float64, Type::Float64, Type::Float64, Type::Int64};
const std::vector any_type{Type::Float64, Type::Int64, Type::Text};

TEST(SeriesFunctions, MovingStatisticsAreThoseOfTheirWindowAlone) {
  for (const char* name : {"sum", "mean", "var", "std", "corr", "beta"}) {
    for (const char* window : windows) {
      check_random_series(moving(name, window), numbers, [&](const Case& own) {
        expect_statistic(own, name, window_of(own, window));
      });
    }
  }
}

TEST(SeriesFunctions, ExtremesAreThoseOfAPlainScan) {
  for (const std::string name : {"min", "max"}) {
    for (const char* window : windows) {
      check_random_series(moving(name, window), any_type, [&](const Case& own) {
        EXPECT_EQ(own.result(), extreme(own.values[0], window_of(own, window), name == "max"));
      });
    }
    check_random_series("cum" + name + "(x)", any_type, [&](const Case& own) {
      EXPECT_EQ(own.result(),
                extreme(own.values[0], complete_rows(own.values, own.rows), name == "max"));
    });
  }
}

TEST(SeriesFunctions, RunningSumsAndProductsSkipNulls) {
  check_random_series("cumsum(x)", numbers, [](const Case& own) {
    expect_statistic(own, "sum", complete_rows(own.values, own.rows));
  });
  check_random_series("cumprod(x)", {Type::Float64}, [](const Case& own) {
    const RowList rows = complete_rows(own.values, own.rows);
    double product = rows.empty() ? std::nan("") : 1;
    for (const std::uint32_t row : rows) {
      product *= own.values[0].floats()[row];
    }
    EXPECT_TRUE(is_near(own.results, own.row(), product, 0));
  });
}

TEST(SeriesFunctions, FillingAndNumberingRestartWithEachSeries) {
  check_random_series("fill_forward(x)", any_type, [](const Case& own) {
    const RowList rows = complete_rows(own.values, own.rows);
    EXPECT_EQ(own.result(), rows.empty() ? "null" : shown(own.values[0], rows.back()));
  });
  check_random_series("row_number()", numbers, [](const Case& own) {
    EXPECT_EQ(own.result(), std::to_string(own.rows.size()));
  });
  check_random_series("rank()", numbers, [](const Case& own) {
    const auto earlier = std::ranges::count_if(
        own.rows, [&](auto row) { return shown(own.times, row) != shown(own.times, own.row()); });
    EXPECT_EQ(own.result(), std::to_string(earlier + 1));
  });
}

std::string results_of(const std::string& text, const Column& x, detail::Faults& faults) {
  const Batch in(x.size(), {3, share(x)});
  const detail::SeriesFunction function = Scope(text, in).function;
  const Column results =
      function.make()->run({evaluate(function.arguments, in, faults), {}, true}, faults);
  std::string all;
  for (std::size_t row = 0; row < results.size(); ++row) {
    all += shown(results, row) + " ";
  }
  return all;
}

TEST(SeriesFunctions, EmaStartsFromTheMeanOfItsFirstValues) {
  check_random_series("ema(x, 4)", numbers, [](const Case& own) {
    if (const RowList rows = complete_rows(own.values, own.rows);
        rows.size() <= 4 && own.values[0].type() == Type::Float64) {
      expect_statistic(own, "mean", rows.size() == 4 ? rows : RowList());
    }
  });
  detail::Faults faults;
  EXPECT_EQ(results_of("ema(x, 3)", ints({1, null, 2, 6, 5, null, 10}), faults),
            "null null null 3 4 4 7 ");
  EXPECT_EQ(results_of("ema(x, 1)", floats({1e300, 1}), faults), "1e+300 1 ");
}

TEST(SeriesFunctions, AnIntegerSumThatOverflowsIsAFault) {
  for (const char* text : {"cumsum(x)", "moving_sum(x, 2)"}) {
    detail::Faults faults;
    results_of(text, ints({1, INT64_MAX, -1}), faults);
    ASSERT_EQ(faults.size(), 1) << text;
    EXPECT_EQ(faults[0].row, 1);
  }
}

TEST(SeriesFunctions, AWindowKeepsOnlyTheRowsThatItNeeds) {
  const auto saved_bytes = [](const std::string& text) {
    const Batch in(5000, {3, share(Column(Type::Float64, 5000))});
    const auto state = Scope(text, in).function.make();
    detail::Faults faults;
    state->run({detail::columns_of(in, 0, 1), {}, false}, faults);
    detail::Bytes saved;
    state->save(saved);
    return saved.size();
  };
  EXPECT_LT(saved_bytes("moving_std(x, 10)"), 200);
  EXPECT_LT(saved_bytes("moving_std(x, 9223372036854775807)"), 41'000);
}

}  // namespace
}  // namespace quern::test
