#pragma once

// The kinds of step in a plan, as plain values. A column is a place in the schema of an input.

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "aggregate/combiner.h"
#include "connector/splits.h"
#include "plan/series_order.h"
#include "quern/error.h"
#include "quern/group.h"
#include "series/asof.h"
#include "series/function.h"

namespace quern::detail {

struct Read {
  std::shared_ptr<Source> source;
  std::shared_ptr<const SourceTraits> traits;
  /// A row's other columns are converted only if it passes these.
  std::vector<ExprPtr> conditions = {};
  bool is_split_by_key = false;  ///< as in a ScanRequest
};

struct Filter {
  std::vector<ExprPtr> conditions;
  /// If set, the summary counts the rows that fail under it.
  std::string reason = {};
};

struct Project {
  /// A null pointer stands for a column that a later step fills.
  std::vector<ExprPtr> values;
};

/// The keys, then the aggregates, sorted by key.
struct Aggregation {
  Grouping grouping;
  /// Here and below: whether each split holds whole values of the first key, so none is shuffled.
  bool is_local = false;
};

struct SeriesColumn {
  SeriesFunction function;
  std::size_t index;  ///< of the input's column, absent so far, that it fills
};

/// Sorts the rows into series, and computes `columns` in turn along each.
struct Window {
  SeriesOrder order;
  bool is_backward = false;
  std::vector<SeriesColumn> columns;
  bool is_local = false;
  /// Of each series, it gives at least this many first rows and their ties. Of the rest it may give
  /// some, with numbers that are too low, but above this.
  std::uint64_t most_rows = no_limit;
};

/// The left's columns and then the right's, in the left's order. Two rows match if their keys,
/// which have equal types, are equal, and all conditions hold.
struct Join {
  /// The last three give the left's columns alone, and each row at most once: Semi those that have
  /// a match, Anti the others, and Mark all, with one more column that tells which they are.
  enum class Kind : std::uint8_t { Inner, Left, Right, Full, Semi, Anti, Mark };

  Kind kind = Kind::Inner;
  std::vector<std::size_t> left_keys = {};
  std::vector<std::size_t> right_keys = {};
  /// For each key, whether a null matches a null.
  std::vector<bool> matches_null = {};
  /// Of the left's columns and then the right's.
  std::vector<ExprPtr> conditions = {};
  /// Whether its order is of no concern, so that `order_joins` may move it and swap its sides.
  bool is_free = false;
  /// What that expects, if it knows better than the inputs' sizes tell.
  std::optional<std::uint64_t> rows = {};
  /// Whether each split of the left looks its keys up in the right, which is stored in their order.
  bool looks_up = false;

  bool gives_pairs() const { return kind < Kind::Semi; }
  /// Whether rows of that side that match nothing show in the result.
  bool keeps_left() const {
    return kind != Kind::Inner && kind != Kind::Right && kind != Kind::Semi;
  }
  bool keeps_right() const { return kind == Kind::Right || kind == Kind::Full; }
};

/// The left's columns and then the right's, sorted by keys. The last key is the time.
struct AsofJoin {
  std::vector<std::size_t> left_keys;
  std::vector<std::size_t> right_keys;
  AsofRule rule;
};

/// The rows of each input in turn. Their columns have equal types.
struct Union {};

/// Ties keep their order.
struct Sort {
  SortKeys keys;
  /// It gives at least this many first rows, and keeps few others on the way.
  std::uint64_t most_rows = no_limit;
  /// A sink's sort also brings rows together. The next is as in its Intake.
  bool is_for_sink = false;
  std::uint64_t round_bytes = 0;
  bool is_local = false;
};

struct Limit {
  std::uint64_t rows = 0;
  std::uint64_t offset = 0;
};

/// The rows of its input, which a job computes once for all steps that have the same token.
struct Keep {
  std::shared_ptr<const void> token = std::make_shared<char>();
  /// Whether its input has what all of them need, which then stays so.
  bool is_unified = false;
};

struct MapRows {
  std::function<void(const Batch& in, BatchBuilder& out)> function;
  /// Smaller batches of a split are joined until they have so many rows.
  std::size_t least_rows = 0;
};

/// The keys, then `results`, sorted by key. `function` sees the first `width` columns.
struct Reduce {
  std::size_t width = 0;
  SeriesOrder order;
  Schema results;
  std::function<void(Group& group, BatchBuilder& out)> function;
};

/// Takes a stretch of rows, and makes others of them whenever it likes, as a child process does.
class Conduit {
 public:
  struct Output {
    std::function<void(const Batch& rows)> rows;
    std::function<void(const std::string& counter, std::int64_t amount)> count;
    /// For a Conduit that waits to call now and then. It throws if the job should stop.
    std::function<void()> check;
  };

  virtual ~Conduit() = default;
  virtual void write(const Batch& rows) = 0;
  /// Passes on all that is still to come.
  virtual void close() = 0;
};

/// What Conduits make of stretches of the input, in the order of those. The stretches depend on no
/// layout. Where they are sorted, it is by the first column.
struct Pipe {
  enum class Stretch : std::uint8_t { Split, SortedSplit, KeyRange };

  Stretch stretch;
  /// Tells it from others, as a command does.
  std::string name;
  std::function<std::unique_ptr<Conduit>(Conduit::Output)> open;
  /// How many ranges of keys there are at most. Default: by the number of rows.
  std::size_t ranges = 0;
  /// As a Source's: lines that change when what it does may have.
  std::function<std::string()> fingerprint = [] { return std::string(); };
};

/// As `Dataset::expect`. `explain` gets the values of `shown`.
struct Expect {
  ExprPtr condition;
  std::vector<ExprPtr> shown;
  std::function<Error(const Batch&)> explain;
};

/// As `Dataset::watch`.
struct Watch {
  Grouping grouping;
  std::function<void(const Batch& groups)> check;
};

using PlanStep = std::variant<Read, Filter, Project, Aggregation, Window, Join, AsofJoin, Union,
                              Sort, Limit, MapRows, Reduce, Expect, Watch, Keep, Pipe>;

/// For `std::visit`.
template <class... Each>
struct Cases : Each... {
  using Each::operator()...;
};
template <class... Each>
Cases(Each...) -> Cases<Each...>;

}  // namespace quern::detail
