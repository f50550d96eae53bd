// lag, lead, diff and pct_change.

#include <deque>

#include "columns/storage.h"
#include "expr/functions/functions.h"
#include "series/function.h"

namespace quern::detail {
namespace {

/// The first argument, some rows back; where there is no such row, the second or null.
class Shift final : public SeriesState {
 public:
  explicit Shift(std::size_t distance) : distance_(distance) {}

  Column run(const Stretch& stretch, Faults& /*faults*/) override {
    const Batch& in = stretch.arguments;
    const Column& values = in[0];
    const Column* fallback = in.columns().size() > 1 ? &in[1] : nullptr;
    Column out(values.type());
    Storage::reserve(out, in.rows());
    stretch.for_each_piece([&](std::size_t begin, std::size_t end, bool is_new) {
      if (is_new) {
        held_.clear();
        held_rows_ = 0;
      }
      const std::size_t missing = std::min(distance_ - held_rows_, end - begin);
      if (fallback != nullptr) {
        out.append(*fallback, begin, missing);
      }
      while (out.size() < begin + missing) {
        out.append_null();
      }
      release(out, end);
      const std::size_t own = end - out.size();
      out.append(values, begin, own);
      if (end == in.rows() && begin + own < end) {
        held_.push_back(
            {slice(columns_of(in, 0, 1), begin + own, end - begin - own), 0, end - begin - own});
        held_rows_ += end - begin - own;
      }
    });
    return out;
  }

  std::optional<std::size_t> overlap(const Batch& /*arguments*/) const override {
    return distance_;
  }

  void save(Bytes& out) const override {
    put_batch(out, held_.empty() ? Batch() : concat(std::vector(held_.begin(), held_.end())));
  }

  void load(WireReader& in) override {
    if (const Batch rows = in.get_batch(); rows.rows() != 0) {
      held_.push_back({rows, 0, rows.rows()});
      held_rows_ = rows.rows();
    }
  }

 private:
  // Moves held rows to `out`, until it has `rows`.
  void release(Column& out, std::size_t rows) {
    while (!held_.empty() && out.size() < rows) {
      Piece& oldest = held_.front();
      const std::size_t count = std::min(oldest.count, rows - out.size());
      out.append(oldest.batch[0], oldest.begin, count);
      oldest.begin += count;
      oldest.count -= count;
      held_rows_ -= count;
      if (oldest.count == 0) {
        held_.pop_front();
      }
    }
  }

  std::size_t distance_;
  std::deque<Piece> held_;  // the series' last rows, up to `distance_` of them
  std::size_t held_rows_ = 0;
};

ExprPtr define_shift(Call& call, SeriesScope& scope, bool is_ahead) {
  if (call.size() > 1 && call.type(1) == Type::Text &&
      parse_period(call.constant(1, Type::Text).text(0))) {
    if (is_ahead) {
      call.fail_at(1, "lead takes a number of rows", "only lag takes a span of time");
    }
    // The row that is sought lies just before the window of that span.
    std::vector<ExprPtr> by_a_row = call.arguments();
    by_a_row[1] = int_constant(1);
    Call window = call.with({along(call, scope, "lag", by_a_row), call.arguments()[1]});
    return first_in_window(window, scope);
  }
  const std::int64_t distance = call.size() > 1 ? call.constant(1, Type::Int64).ints()[0] : 1;
  if (distance < 0) {
    call.fail_at(1, "the number of rows must not be negative", "lag looks back, and lead ahead");
  }
  if (call.size() > 2) {
    call.unify({0, 2});
  }
  std::vector<ExprPtr> arguments = call.arguments();
  if (arguments.size() > 1) {
    arguments.erase(arguments.begin() + 1);
  }
  const auto make = [distance] {
    return std::make_unique<Shift>(static_cast<std::size_t>(distance));
  };
  const bool looks_ahead = is_ahead && !scope.takes_passes();
  const FrameEdge edge{FrameEdge::Kind::Rows, looks_ahead ? distance : -distance};
  const auto on_tape = [edge, type = call.type(0),
                        has_default = call.size() > 2](const Tape& tape) {
    return over_frames(tape, {edge, edge}, type, pick_from_frames(tape, 1, has_default));
  };
  SeriesFunction function{call.type(0),
                          std::move(arguments),
                          make,
                          is_ahead && !looks_ahead,
                          {static_cast<std::size_t>(distance)},
                          on_tape};
  if (looks_ahead) {
    function.make = nullptr;
  }
  return scope.add(std::move(function), call.written());
}

Call beside_earlier_value(Call& call, SeriesScope& scope) {
  call.expect_count(1, 2);
  if (call.type(0) < Type::Date) {
    call.convert_to_number(0);
  }
  call.share(0);
  return call.with({call.arguments()[0], define_shift(call, scope, false)});
}

}  // namespace

void add_shifts(SeriesFunctions& functions) {
  functions["lag"] = functions["lead"] = [](Call& call, SeriesScope& scope) {
    call.expect_count(1, 3);
    return define_shift(call, scope, call.name() == "lead");
  };
  functions["diff"] = [](Call& call, SeriesScope& scope) {
    Call pair = beside_earlier_value(call, scope);
    return define_subtract(pair);
  };
  functions["pct_change"] = [](Call& call, SeriesScope& scope) {
    Call pair = beside_earlier_value(call, scope);
    Call less_one = call.with(
        {define_divide(pair), constant_expr(int_column(std::array<std::int64_t, 1>{1}), "1")});
    return define_subtract(less_one);
  };
}

}  // namespace quern::detail
