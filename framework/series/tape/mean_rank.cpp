// mean_rank(x) goes by x and not by the order of the series, so it sorts a copy of the values.

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

#include "aggregate/ranking.h"
#include "expr/loops.h"
#include "series/function.h"

namespace quern::detail {
namespace {

class MeanRanks {
 public:
  MeanRanks(const Tape& tape, Type type)
      : cursor_(tape, {column_expr({{"", type}}, 0)}), ranking_(type, true, false) {}

  Column operator()(const Frames& rows, Faults& /*faults*/) {
    Column ranks(Type::Float64);
    for (std::size_t i = 0; i < rows.series.size(); ++i) {
      if (rows.series[i] != series_) {
        load(rows.series[i]);
      }
      if (const std::optional<std::int64_t> key = key_at(rows.first_row + i)) {
        const auto [first, end] = std::equal_range(sorted_.begin(), sorted_.end(), *key);
        ranks.append_float(
            static_cast<double>(first - sorted_.begin() + (end - sorted_.begin()) + 1) / 2);
      } else {
        ranks.append_null();
      }
    }
    return ranks;
  }

 private:
  std::optional<std::int64_t> key_at(std::uint64_t row) {
    const std::size_t at = cursor_.find(row);
    const Column& values = cursor_.values()[0];
    return values.is_null(at) ? std::nullopt
                              : std::optional(ranking_.rank_of(Storage::words(values)[at]));
  }

  void load(Frames::Span series) {
    series_ = series;
    sorted_.clear();
    for (std::uint64_t row = series.begin; row < series.end; ++row) {
      if (const std::optional<std::int64_t> key = key_at(row)) {
        sorted_.push_back(*key);
      }
    }
    thread_local const hwy::Sorter sort_keys;
    sort_keys(sorted_.data(), sorted_.size(), hwy::SortAscending());
  }

  TapeCursor cursor_;
  Ranking ranking_;
  Frames::Span series_{0, 0};
  std::vector<std::int64_t> sorted_;
};

}  // namespace

void add_mean_rank(SeriesFunctions& functions) {
  functions["mean_rank"] = [](Call& call, SeriesScope& scope) {
    call.expect_count(1);
    if (call.type(0) == Type::Text) {
      call.convert_to_number(0);
    }
    const auto on_tape = [type = call.type(0)](const Tape& tape) {
      return over_frames(tape, {}, Type::Float64, MeanRanks(tape, type));
    };
    return scope.add(
        {.type = Type::Float64, .arguments = call.arguments(), .make = {}, .on_tape = on_tape},
        call.written());
  };
}

}  // namespace quern::detail
