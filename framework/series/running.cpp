// Functions of all rows so far: cumsum, cumprod, ema, wilder, cummin, cummax, fill_forward,
// row_number and the ranks.

#include <cmath>

#include "aggregate/exact_sum.h"
#include "aggregate/ranking.h"
#include "columns/order.h"
#include "expr/loops.h"
#include "series/function.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

void save_sum(Bytes& out, const ExactSum& sum) {
  put(out, sum.high());
  put(out, sum.low());
  put_text(out, sum.wide());
}

void load_sum(WireReader& in, ExactSum& sum) {
  const auto high = in.get<double>();
  const auto low = in.get<double>();
  sum.merge(high, low, in.get_text());
}

/// What a Fold knows of its series. Each step uses the members that it needs.
struct Totals {
  Int count = 0;  // of values, with the one being added
  double value = 0;
  Int128 integer = 0;
  ExactSum sum;
};

/// Calls `step(totals, x)` for each value, and gives `totals.value` on every row from the `least`th
/// value on; or `totals.integer`, if T is one.
template <class T, class Step>
class Fold final : public SeriesState {
 public:
  Fold(Step step, Int least, std::string written)
      : step_(step), least_(least), written_(std::move(written)) {}

  Column run(const Stretch& stretch, Faults& faults) override {
    const Column& in = stretch.arguments[0];
    Column out = Storage::uninitialized(in.type(), in.size());
    stretch.for_each_piece([&](std::size_t begin, std::size_t end, bool is_new) {
      if (is_new) {
        totals_ = {};
      }
      for (std::size_t row = begin; row < end; ++row) {
        if (!in.is_null(row)) {
          ++totals_.count;
          step_(totals_, values_of<T>(in)[row]);
        }
        write(out, row, faults);
      }
    });
    return out;
  }

  void save(Bytes& out) const override {
    put(out, totals_.count);
    put(out, totals_.value);
    put(out, totals_.integer);
    save_sum(out, totals_.sum);
  }

  void load(WireReader& in) override {
    totals_.count = in.get<Int>();
    totals_.value = in.get<double>();
    totals_.integer = in.get<Int128>();
    load_sum(in, totals_.sum);
  }

 private:
  void write(Column& out, std::size_t row, Faults& faults) const {
    if (totals_.count < least_ || std::isnan(totals_.value)) {
      out.set_null(row);
    } else if constexpr (std::is_integral_v<T>) {
      write_sum(out, row, totals_.integer, written_, faults);
    } else {
      Storage::words(out)[row] = std::bit_cast<std::uint64_t>(totals_.value);
    }
  }

  Step step_;
  Int least_;
  std::string written_;
  Totals totals_;
};

/// Repeats the best value so far, or with no ranking the latest.
class Carry final : public SeriesState {
 public:
  explicit Carry(std::optional<Ranking> ranking) : ranking_(ranking) {}

  Column run(const Stretch& stretch, Faults& /*faults*/) override {
    const Column& in = stretch.arguments[0];
    RowList sources(in.size());
    std::size_t from_held = 0;
    stretch.for_each_piece([&](std::size_t begin, std::size_t end, bool is_new) {
      if (!is_new && held_.rows() != 0) {
        while (begin < end && !replaces(in, begin, held_[0], 0)) {
          from_held = ++begin;
        }
      }
      for (std::size_t row = begin, best = begin; row < end; ++row) {
        best = replaces(in, row, in, best) ? row : best;
        sources[row] = static_cast<std::uint32_t>(best);
      }
    });
    Column out = from_held != 0 ? repeat(held_[0], 0, from_held) : Column(in.type());
    out.append(take(in, RowSpan(sources).subspan(from_held)), 0, in.size() - from_held);
    held_ = Batch(1, {share(repeat(out, out.size() - 1, 1))});
    return out;
  }

  std::optional<std::size_t> overlap(const Batch& arguments) const override {
    for (std::size_t count = 1; !ranking_ && count <= arguments.rows(); ++count) {
      if (!arguments[0].is_null(arguments.rows() - count)) {
        return count;
      }
    }
    return std::nullopt;
  }

  void save(Bytes& out) const override { put_batch(out, held_); }
  void load(WireReader& in) override { held_ = in.get_batch(); }

 private:
  bool replaces(const Column& a, std::size_t i, const Column& b, std::size_t j) const {
    return !a.is_null(i) && (!ranking_ || b.is_null(j) || ranking_->compare(a, i, b, j) > 0);
  }

  std::optional<Ranking> ranking_;
  Batch held_;
};

/// The number of each row; or with `ties`, of the first row whose arguments are the same; or if
/// those are `dense`, of the run of such rows.
class Numbering final : public SeriesState {
 public:
  Numbering(bool ties, bool dense) : ties_(ties), dense_(dense) {}

  Column run(const Stretch& stretch, Faults& /*faults*/) override {
    const Batch& in = stretch.arguments;
    const SortKeys keys = leading_keys(in.columns().size());
    Column out = Storage::uninitialized(Type::Int64, in.rows());
    const std::span<Int> numbers = out.ints();
    stretch.for_each_piece([&](std::size_t begin, std::size_t end, bool is_new) {
      count_ = is_new ? 0 : count_;
      for (std::size_t row = begin; row < end; ++row) {
        const bool is_tied = ties_ && count_ != 0 &&
                             (row == 0 ? compare_rows(in, 0, last_, 0, keys)
                                       : compare_rows(in, row, in, row - 1, keys)) == 0;
        ++count_;
        numbers[row] = number_ = is_tied ? number_ : dense_ && count_ != 1 ? number_ + 1 : count_;
      }
    });
    last_ = slice(in, in.rows() - 1, 1);
    return out;
  }

  void save(Bytes& out) const override {
    put(out, count_);
    put(out, number_);
    put_batch(out, last_);
  }

  void load(WireReader& in) override {
    count_ = in.get<Int>();
    number_ = in.get<Int>();
    last_ = in.get_batch();
  }

 private:
  bool ties_;
  bool dense_;
  Int count_ = 0;
  Int number_ = 0;
  Batch last_;
};

template <class T, class Step>
ExprPtr add_fold(Call& call, SeriesScope& scope, Step step, Int least = 1) {
  convert_to_summand(call, 0);
  call.cast(0, std::is_integral_v<T> ? Type::Int64 : Type::Float64);
  const auto make = [step, least, written = call.written()] {
    return std::make_unique<Fold<T, Step>>(step, least, written);
  };
  return scope.add({call.type(0), {call.arguments()[0]}, make}, call.written());
}

constexpr auto add_integer = [](Totals& totals, Int x) { totals.integer += x; };

ExprPtr define_cumsum(Call& call, SeriesScope& scope) {
  call.expect_count(1);
  if (convert_to_summand(call, 0) == Type::Int64) {
    return add_fold<Int>(call, scope, add_integer);
  }
  return add_fold<double>(call, scope, [](Totals& totals, double x) {
    totals.sum.add(x);
    totals.value = totals.sum.total();
  });
}

ExprPtr define_cumprod(Call& call, SeriesScope& scope) {
  call.expect_count(1);
  return add_fold<double>(call, scope, [](Totals& totals, double x) {
    totals.value = totals.count == 1 ? x : totals.value * x;
  });
}

ExprPtr define_ema(Call& call, SeriesScope& scope) {
  call.expect_count(2);
  const Int n = call.constant(1, Type::Int64).ints()[0];
  if (n < 1) {
    call.fail_at(1, "the number of values must be at least 1");
  }
  const auto values = static_cast<double>(n);
  const double alpha = call.name() == "wilder" ? 1 / values : 2 / (values + 1);
  const auto step = [n, alpha](Totals& totals, double x) {
    if (n == 1) {
      totals.value = x;
    } else if (totals.count <= n) {
      totals.sum.add(x);
      totals.value = totals.count == n ? totals.sum.mean(n) : 0;
    } else if (const double gap = x - totals.value; std::isfinite(gap)) {
      totals.value += alpha * gap;  // This form keeps a constant as it is.
    } else {
      totals.value = alpha * x + (1 - alpha) * totals.value;
    }
  };
  return add_fold<double>(call, scope, step, n);
}

ExprPtr define_carry(Call& call, SeriesScope& scope) {
  call.expect_count(1);
  std::optional<Ranking> ranking;
  if (call.name() != "fill_forward") {
    ranking.emplace(call.type(0), call.name() == "cummax");
  }
  const auto make = [ranking] { return std::make_unique<Carry>(ranking); };
  return scope.add({call.type(0), call.arguments(), make}, call.written());
}

ExprPtr define_numbering(Call& call, SeriesScope& scope) {
  call.expect_count(0);
  const bool ties = call.name() != "row_number";
  std::vector<ExprPtr> keys;
  for (std::size_t i = 0; ties && i < scope.along().size(); ++i) {
    keys.push_back(scope.along()[i].value);
  }
  const auto make = [ties, dense = call.name() == "dense_rank"] {
    return std::make_unique<Numbering>(ties, dense);
  };
  return scope.add({.type = Type::Int64,
                    .arguments = std::move(keys),
                    .make = make,
                    .is_place = call.name() != "dense_rank"},
                   call.written());
}

}  // namespace

SeriesFunction row_numbers() {
  return {.type = Type::Int64,
          .arguments = {},
          .make = [] { return std::make_unique<Numbering>(false, false); },
          .is_place = true,
          .operation = digest_of_bytes("row_number")};
}

SeriesFunction running_sum(const ExprPtr& integers) {
  return {Type::Int64, {integers}, [] {
            return std::make_unique<Fold<Int, decltype(add_integer)>>(add_integer, 1, "a count");
          }};
}

void add_running(SeriesFunctions& functions) {
  functions["cumsum"] = define_cumsum;
  functions["cumprod"] = define_cumprod;
  functions["ema"] = functions["wilder"] = define_ema;
  functions["cummin"] = functions["cummax"] = functions["fill_forward"] = define_carry;
  functions["row_number"] = functions["rank"] = functions["dense_rank"] = define_numbering;
}

}  // namespace quern::detail
