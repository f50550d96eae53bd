// The moving_ functions. A Frame says which rows a window has, and a tally follows them as they
// come and go.

#include "columns/calendar.h"
#include "expr/compose.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"
#include "series/frame.h"
#include "series/quantile_tally.h"
#include "series/tallies.h"

namespace quern::detail {
namespace {

/// A tally is filled anew only after as many rows as it holds, so the cost of a row is constant.
template <class Tally>
class Moving final : public SeriesState {
 public:
  Moving(const std::vector<Type>& types, Extent extent, std::size_t least, Tally tally)
      : frame_(types, extent), tally_(std::move(tally)), least_(least) {}

  Column run(const Stretch& stretch, Faults& faults) override {
    const std::size_t held = frame_.rows();
    const RowList firsts = frame_.append(stretch);
    tally_.start(frame_, firsts.size());
    const std::span<const std::uint8_t> gaps = frame_.gaps();
    if (gaps.empty()) {
      slide(held, firsts, faults, [](std::size_t) { return true; });
    } else {
      slide(held, firsts, faults, [gaps](std::size_t row) { return gaps[row] == 0; });
    }
    Column out = tally_.finish();
    if (frame_.trim()) {
      empty_at(frame_.rows());
    }
    return out;
  }

  std::optional<std::size_t> overlap(const Batch& arguments) const override {
    return frame_.overlap(arguments);
  }

  void save(Bytes& out) const override { frame_.save(out); }
  void load(WireReader& in) override {
    frame_.load(in);
    empty_at(frame_.rows());
  }

 private:
  void empty_at(std::size_t row) {
    tally_.clear();
    first_ = emptied_at_ = row;
    count_ = 0;
  }

  template <class HasValues>
  [[gnu::flatten]] void slide(std::size_t held, RowSpan firsts, Faults& faults,
                              HasValues has_values) {
    for (std::size_t i = 0; i < firsts.size(); ++i) {
      const std::size_t row = held + i;
      const std::size_t first = firsts[i];
      if (first == row || (tally_.is_stale() && first > emptied_at_)) {
        empty_at(row);
      }
      move_first(first, has_values);
      if (has_values(row)) {
        tally_.add(row);
        ++count_;
      }
      if (count_ >= least_) {
        tally_.write(i, faults);
      } else {
        tally_.write_null(i);
      }
    }
  }

  template <class HasValues>
  void move_first(std::size_t first, HasValues has_values) {
    for (; first_ < first; ++first_) {
      if (has_values(first_)) {
        tally_.remove(first_);
        --count_;
      }
    }
    while (first_ > first) {
      if (has_values(--first_)) {
        tally_.add_oldest(first_);
        ++count_;
      }
    }
  }

  Frame frame_;
  Tally tally_;  // of the rows from `first_` on that have values, `count_` of them
  std::size_t least_;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t emptied_at_ = 0;
};

/// The value of each window's first row, even if that is null.
class FirstInWindow final : public SeriesState {
 public:
  FirstInWindow(const std::vector<Type>& types, Extent extent) : frame_(types, extent) {}

  Column run(const Stretch& stretch, Faults& /*faults*/) override {
    const RowList firsts = frame_.append(stretch);
    Column out = take(frame_[0], firsts);
    frame_.trim();
    return out;
  }

  std::optional<std::size_t> overlap(const Batch& arguments) const override {
    return frame_.overlap(arguments);
  }

  void save(Bytes& out) const override { frame_.save(out); }
  void load(WireReader& in) override { frame_.load(in); }

 private:
  Frame frame_;
};

// Reads argument `last` of the call. For a span, it adds the time to `arguments`.
Extent take_extent(Call& call, std::size_t last, const SeriesScope& scope,
                   std::vector<ExprPtr>& arguments) {
  constexpr std::string_view forms =
      "a window is a number of rows, such as 20, or a span, such as '30s', '5m', '1h', '30d', "
      "'2w', '3mo' or '1y'";
  if (call.type(last) != Type::Text) {
    const std::int64_t rows = call.constant(last, Type::Int64).ints()[0];
    if (rows < 1) {
      call.fail_at(last, "a window needs at least one row", forms);
    }
    return {static_cast<std::size_t>(rows)};
  }
  const std::string_view text = call.constant(last, Type::Text).text(0);
  const std::optional<Period> span = parse_period(text);
  if (!span) {
    call.fail_at(last, in_quotes(text) + " is not a span of time", forms);
  }
  const std::vector<SeriesScope::Along>& along = scope.along();
  // A column with no values has no type, and no row of it has a window.
  const Type type = along.size() == 1 && !along[0].descending && !along[0].nulls_first
                        ? along[0].value->type
                        : Type::Text;
  if (type < Type::Date && type != Type::Null) {
    call.fail_at(last, "a span needs rows in the order of time",
                 "give " + setting("along") +
                     " one column of dates or times, ascending; or give a number of rows");
  }
  if (type == Type::Time && span->months != 0) {
    call.fail_at(last, "a time of day has no months", forms);
  }
  if (type == Type::Date && span->months == 0 && span->nanos < nanos_per_day) {
    call.fail_at(last, "along dates, a span needs at least a day",
                 "m is minutes, and mo is months");
  }
  arguments.push_back(along[0].value);
  return {0, *span};
}

FrameRule frame_of(Extent extent, const std::vector<ExprPtr>& arguments) {
  const FrameEdge own_row{FrameEdge::Kind::Rows};
  if (extent.rows != 0) {
    return {{FrameEdge::Kind::Rows, 1 - static_cast<std::int64_t>(extent.rows)}, own_row};
  }
  const Type type = arguments.back()->type;
  const auto too_early = [type, span = extent.span](const Batch& in, Faults&) {
    return map_values<std::int64_t>(type, in[0], [&](std::int64_t time) {
      return std::max<Int128>(cutoff(time, type, span), std::numeric_limits<std::int64_t>::min());
    });
  };
  const ExprPtr time = column_expr({{"", type}}, 0);
  return {{FrameEdge::Kind::Value, 0, time, call_expr("cutoff", type, "", {time}, too_early), true},
          own_row,
          {{arguments.size() - 1}}};
}

/// What a call has before its window: values, and then constants.
struct Signature {
  std::size_t values;
  std::size_t constants = 0;

  std::size_t window() const { return values + constants; }
};

// How many values a window needs to have a result.
std::size_t least_values(Call& call, std::size_t place, Extent extent) {
  if (call.size() == place) {
    return std::max<std::size_t>(extent.rows, 1);
  }
  const std::int64_t least = call.constant(place, Type::Int64).ints()[0];
  if (least < 1 || (extent.rows != 0 && std::cmp_greater(least, extent.rows))) {
    call.fail_at(place, "the least number of values must lie between 1 and the rows of the window");
  }
  return static_cast<std::size_t>(least);
}

// The same results by the aggregate of that name.
auto moving_on_tape(const Call& call, Signature signature, const FrameRule& rule,
                    std::size_t least) {
  Schema schema;
  for (std::size_t i = 0; i < signature.values; ++i) {
    schema.push_back({"", call.type(i)});
  }
  std::vector<ExprPtr> values = all_columns(schema).values;
  const Aggregate count = aggregate_of("count", {applied("=", {values.front(), values.back()})});
  while (values.size() < signature.window()) {
    values.push_back(call.arguments()[values.size()]);
  }
  const std::string name =
      call.name() == "moving_beta" ? "regr_slope" : call.name().substr(sizeof "moving");
  Call plain = call.as(name, values);
  const Aggregate aggregate = built_in_aggregates().at(name)(plain);
  return [=](const Tape& tape) {
    const auto compute = [least, results_of = aggregate_frames(tape, aggregate),
                          counts_of = aggregate_frames(tape, count)](const Frames& rows,
                                                                     Faults& faults) {
      const Column counts = counts_of(rows, faults);
      Column results = results_of(rows, faults);
      const auto is_short = [&](std::size_t row) {
        return std::cmp_less(counts.ints()[row], least);
      };
      for (std::size_t row = 0; row < results.size(); ++row) {
        if (is_short(row)) {
          results.set_null(row);
        }
      }
      std::erase_if(faults, [&](const Fault& fault) { return is_short(fault.row); });
      return results;
    };
    return over_frames(tape, rule, aggregate.type, compute);
  };
}

template <class Tally>
ExprPtr add_window(Call& call, Signature signature, SeriesScope& scope, Type type,
                   const Tally& tally) {
  std::vector<ExprPtr> arguments = call.arguments();
  arguments.resize(signature.values);
  const Extent extent = take_extent(call, signature.window(), scope, arguments);
  const std::size_t least = least_values(call, signature.window() + 1, extent);
  const auto make = [types = types_of(arguments), extent, least, tally] {
    return std::make_unique<Moving<Tally>>(types, extent, least, tally);
  };
  return scope.add({type, arguments, make, false, extent,
                    moving_on_tape(call, signature, frame_of(extent, arguments), least)},
                   call.written());
}

template <class Formula>
ExprPtr define_statistic(Call& call, SeriesScope& scope) {
  call.expect_count(Formula::columns + 1, Formula::columns + 2);
  for (std::size_t i = 0; i < Formula::columns; ++i) {
    convert_to_summand(call, i);
  }
  const Type type = std::is_same_v<Formula, Sum> ? call.type(0) : Type::Float64;
  return add_window(call, {Formula::columns}, scope, type,
                    MomentTally<Formula>(type, call.written()));
}

ExprPtr define_extreme(Call& call, SeriesScope& scope) {
  call.expect_count(2, 3);
  const Ranking ranking(call.type(0), call.name() == "moving_max");
  return add_window(call, {1}, scope, call.type(0), BestTally(ranking));
}

ExprPtr define_moving_quantile(Call& call, SeriesScope& scope) {
  const Signature signature{1, call.name() == "moving_median" ? 0U : 1U};
  call.expect_count(signature.window() + 1, signature.window() + 2);
  convert_to_summand(call, 0);
  call.cast(0, Type::Float64);
  const double q = signature.constants == 0 ? 0.5 : call.constant(1, Type::Float64).floats()[0];
  return add_window(call, signature, scope, Type::Float64, QuantileTally(q));
}

ExprPtr define_zscore(Call& call, SeriesScope& scope) {
  call.expect_count(2, 3);
  convert_to_summand(call, 0);
  const ExprPtr mean = along(call, scope, "moving_mean", call.arguments());
  Call excess = call.with({call.arguments()[0], mean});
  Call score =
      call.with({define_subtract(excess), along(call, scope, "moving_std", call.arguments())});
  return define_divide(score);
}

}  // namespace

ExprPtr first_in_window(Call& call, SeriesScope& scope) {
  std::vector<ExprPtr> arguments = {call.arguments()[0]};
  const Extent extent = take_extent(call, 1, scope, arguments);
  const auto make = [types = types_of(arguments), extent] {
    return std::make_unique<FirstInWindow>(types, extent);
  };
  const auto on_tape = [rule = frame_of(extent, arguments), type = call.type(0)](const Tape& tape) {
    return over_frames(tape, rule, type, pick_from_frames(tape, 1, false));
  };
  return only_where(
      scope.add({call.type(0), arguments, make, false, extent, on_tape}, call.written()),
      applied("not", {applied("is null", {arguments[1]})}));
}

void add_moving(SeriesFunctions& functions) {
  functions["moving_sum"] = define_statistic<Sum>;
  functions["moving_mean"] = define_statistic<Mean>;
  functions["moving_var"] = define_statistic<Covariance<1>>;
  functions["moving_std"] = define_statistic<Deviation>;
  functions["moving_cov"] = define_statistic<Covariance<2>>;
  functions["moving_corr"] = define_statistic<Pearson>;
  functions["moving_beta"] = define_statistic<Beta>;
  functions["moving_min"] = functions["moving_max"] = define_extreme;
  functions["moving_median"] = functions["moving_quantile"] = define_moving_quantile;
  functions["moving_zscore"] = define_zscore;
}

}  // namespace quern::detail
