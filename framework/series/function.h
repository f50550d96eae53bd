#pragma once

// A series function runs along the ordered rows of one key. A long series is cut into pieces, for
// any thread of any rank, so all that a function knows of earlier rows is in its state.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "aggregate/aggregates.h"
#include "aggregate/exact_number.h"
#include "columns/rows.h"
#include "columns/wire.h"
#include "quern/clock.h"
#include "series/tape/frames.h"

namespace quern::detail {

/// Consecutive rows, at least one, of one series or more.
struct Stretch {
  const Batch& arguments;
  /// The rows at which a new series begins. Rows before the first go on with the current one.
  RowSpan starts;
  /// Whether the last series ends with the last row.
  bool is_complete;

  /// Calls `on_piece(begin, end, is_new)` for each series' rows.
  template <class OnPiece>
  void for_each_piece(OnPiece on_piece) const {
    const auto end_of = [this](std::size_t next) {
      return next < starts.size() ? starts[next] : arguments.rows();
    };
    if (end_of(0) != 0) {
      on_piece(std::size_t{0}, end_of(0), false);
    }
    for (std::size_t i = 0; i < starts.size(); ++i) {
      on_piece(std::size_t{starts[i]}, end_of(i + 1), true);
    }
  }
};

/// A new state stands at the start of a series. Results must not depend on where series are cut.
class SeriesState {
 public:
  virtual ~SeriesState() = default;

  /// A result for each row, with no NaN. Afterwards the state stands after the last row.
  virtual Column run(const Stretch& stretch, Faults& faults) = 0;

  /// For rows of one series: a number of last rows that bring a new state to where all rows of the
  /// series so far would. The next piece then need not wait for this one.
  virtual std::optional<std::size_t> overlap(const Batch& /*arguments*/) const {
    return std::nullopt;
  }

  virtual void save(Bytes& out) const = 0;
  /// Into a new state.
  virtual void load(WireReader& in) = 0;
};

/// How far back a moving window reaches: a number of rows, or else a span of time.
struct Extent {
  std::size_t rows = 0;
  Period span = {};
};

/// A call of a series function, with its types settled.
struct SeriesFunction {
  Type type = Type::Null;
  std::vector<ExprPtr> arguments;
  /// Empty if it needs a tape.
  std::function<std::unique_ptr<SeriesState>()> make;
  /// If set, it is shown each series from its last row to its first.
  bool runs_backward = false;
  /// The rows that its state holds. If they outgrow memory, it runs on a tape instead.
  Extent extent = {};
  std::function<std::unique_ptr<TapeState>(const Tape&)> on_tape = {};
  /// Whether it gives a row's place in its series, from 1, or that of its first tie.
  bool is_place = false;
  /// As in an Expr. The scope sets them.
  Digest operation = {};
  bool is_users = false;
};

/// What the definition of a series function can use.
class SeriesScope {
 public:
  struct Along {
    ExprPtr value;
    bool descending;
    bool nulls_first;
  };

  virtual ~SeriesScope() = default;

  /// What orders each series. If it is empty, the order is the input's.
  virtual const std::vector<Along>& along() const = 0;

  /// For the functions that go by one. It has no keys yet.
  virtual FrameRule frame() const = 0;

  /// Whether the rows must come out in their series anyway, so that passes against those may be
  /// worth it. They keep a long series spread over all ranks.
  virtual bool takes_passes() const = 0;

  /// Has `function` computed, and returns the column of its results.
  virtual ExprPtr add(SeriesFunction function, std::string text) = 0;
};

using SeriesFunctions =
    std::map<std::string, std::function<ExprPtr(Call&, SeriesScope&)>, std::less<>>;

SeriesFunctions built_in_series_functions();

/// Each adds one family of them.
void add_shifts(SeriesFunctions& functions);
void add_running(SeriesFunctions& functions);
void add_moving(SeriesFunctions& functions);
void add_window_functions(SeriesFunctions& functions);
void add_indicators(SeriesFunctions& functions);
void add_mean_rank(SeriesFunctions& functions);

/// A built-in series function of some arguments, to define another by it.
ExprPtr along(const Call& call, SeriesScope& scope, const std::string& name,
              std::vector<ExprPtr> arguments);

/// The value in the first row of the window whose span is the call's second argument.
ExprPtr first_in_window(Call& call, SeriesScope& scope);

/// `row_number()` and `cumsum` of integers, for the engine's own use.
SeriesFunction row_numbers();
SeriesFunction running_sum(const ExprPtr& integers);

/// The aggregate of each row's frame.
ExprPtr over_frame(Aggregate aggregate, const std::string& text, SeriesScope& scope);

/// Sets a row of an int64 column to `sum`, or to null with a fault if that does not fit.
void write_sum(Column& out, std::size_t row, Int128 sum, const std::string& written,
               Faults& faults);

/// The aggregate of its whole series, on each row.
ExprPtr whole_series(const Aggregate& aggregate, const std::string& text, SeriesScope& scope);

}  // namespace quern::detail
