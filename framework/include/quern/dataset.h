#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "quern/builder.h"
#include "quern/context.h"
#include "quern/error.h"
#include "quern/group.h"
#include "quern/schema.h"
#include "quern/sink.h"
#include "quern/source.h"
#include "quern/summary.h"
#include "quern/syntax.h"

namespace quern {

namespace detail {
class Recipe;
}  // namespace detail

class Grouped;
class Series;

/// Turns rows into any number of others. It is pure and treats each row by itself: it runs on many
/// threads, on batches that are cut anywhere, and may be run again.
using MapFunction = std::function<void(const Batch& in, BatchBuilder& out)>;

/// Turns the rows of one key into any number of others. It is pure, and runs on many threads.
using ReduceFunction = std::function<void(Group& group, BatchBuilder& out)>;

/// Which rows a join gives.
enum class JoinKind {
  Inner,  ///< each pair that matches
  Left,   ///< also the left rows that match nothing
  Right,  ///< also the right rows that match nothing
  Full,   ///< also both
  Semi,   ///< each left row that has a match, once, with its own columns alone
  Anti,   ///< likewise each that has none
  Cross,  ///< every pair; it has no keys
};

/// For `Dataset::join`.
struct JoinOptions {
  JoinKind kind = JoinKind::Inner;
};

/// For `Dataset::asof_join`.
struct AsofOptions {
  /// How much earlier a match may be, such as "5s". Default: any amount.
  std::string tolerance = {};
  /// Matches only rows that are earlier, and not those of the same time.
  bool strict = false;
  /// Goes before the name of a right column that the left has too.
  std::string prefix = "right_";
  /// How far from a row its match must be at least, such as "1s". `tolerance` counts from there.
  std::string lag = {};
  /// Matches the first later row in place of the last earlier one; of tied rows the first.
  bool forward = false;
  /// Whether the summary counts the rows that have no match.
  bool counts_unmatched = true;
};

/// Rows in a definite order, as a plan that has not run yet. Copies are cheap, and each step
/// returns a new dataset. A step throws at once if its expressions do not fit the columns.
/// All ranks build the same datasets and make the same calls to `write` and `collect`.
class Dataset {
 public:
  /// For quern's own libraries, as is `recipe`. A job starts from `read`.
  explicit Dataset(std::shared_ptr<const detail::Recipe> recipe);

  /// The columns. A type that was inferred from a sample may still widen while the job runs.
  Schema schema() const;

  /// Keeps the rows for which `condition` is true.
  Dataset where(std::string_view condition) const;

  /// Like `where`, and the summary counts the other rows as left out for `reason`. Unlike
  /// `where` it excuses no bad value: a later `where` may run first, and sees those rows too.
  Dataset require(std::string_view condition, std::string_view reason) const;

  /// Stops the job at the first row for which `condition` is false. All ranks then call `explain`
  /// with that row's `columns`, and the job throws what it returns. It may run other jobs.
  Dataset expect(std::string_view condition, std::string_view columns,
                 std::function<Error(const Batch& row)> explain) const;

  /// Passes all rows on, and groups them on the side by `keys`, which must have few values. Before
  /// the job's output appears, all ranks call `check` with the groups, as `Grouped::aggregate`
  /// gives them. It may run other jobs, and throws to stop this one.
  Dataset watch(std::string_view keys, std::string_view aggregates,
                std::function<void(const Batch& groups)> check) const;

  /// Computes columns, such as "symbol, close - open as gain". `*` stands for all of them.
  /// With aggregates among them, the result is one row.
  Dataset select(std::string_view columns) const;

  /// Groups by `keys`, such as "symbol, year(date) as year". Null is a key like any other.
  Grouped group_by(std::string_view keys) const;

  /// One row of aggregates over all rows.
  Dataset aggregate(std::string_view columns) const;

  /// The rows that `function` makes, which have the columns of `schema`. It gets every column,
  /// so select the ones that it needs first, and the others are never converted. If each call
  /// costs much, ask for `batch_rows`: it then gets about so many, or what is left of a split.
  Dataset map(Schema schema, MapFunction function, std::size_t batch_rows = 0) const;

  /// Forms a series of the rows of each key, ordered by `along`, such as "date" or "volume desc".
  /// Ties keep their order. With no keys, all rows are one series. A series function such as `lag`
  /// needs `along`, which may be "input_order()".
  Series over(std::string_view keys, std::string_view along = {}) const;

  /// Matches rows by keys such as "symbol, date" or "symbol = ticker"; a null key matches nothing.
  /// The columns are these and then those of `right`, less its keys, with "right_" before a name
  /// that both have. The order is this dataset's, and unmatched rows of `right` come last.
  /// Put the smaller side on the right.
  Dataset join(const Dataset& right, std::string_view keys, const JoinOptions& options = {}) const;

  /// Gives each row the latest row of `right` that has its keys and is not after it in `along`; of
  /// tied rows the last. A row with no such match gets nulls, as does one with a null key or time.
  /// `along` and each of the `keys`, if any, are a name that both sides have, or two expressions,
  /// as in "date + time = stamp". The result is sorted by keys and time, and ties keep their order.
  /// Its columns are these and then those of `right`, less its keys.
  Dataset asof_join(const Dataset& right, std::string_view keys, std::string_view along,
                    const AsofOptions& options = {}) const;

  /// These rows and then those of `more`, whose columns must have the same names, in any order.
  /// Integers beside floats become floats, and dates beside timestamps become timestamps.
  Dataset union_all(const Dataset& more) const;

  /// Sorts by keys such as "symbol, volume desc". Nulls come last, and ties keep their order.
  Dataset order_by(std::string_view keys) const;

  /// The first `rows` rows.
  Dataset limit(std::uint64_t rows) const;

  /// The same rows, which a job computes only once, however many of its steps start from them. It
  /// holds them in memory or in scratch files.
  Dataset keep() const;

  /// The steps that would run, a line each, for a person to read.
  std::string explain() const;

  /// Whether its first rows may come before all input is read.
  bool flows() const;

  const std::shared_ptr<const detail::Recipe>& recipe() const { return recipe_; }

 private:
  std::shared_ptr<const detail::Recipe> recipe_;
};

/// What `Dataset::group_by` returns: rows and keys that await their aggregates.
class Grouped {
 public:
  /// A row a group, sorted by key: the keys, then `columns`, such as "count(*) as days".
  /// "*" gives the keys alone.
  Dataset aggregate(std::string_view columns) const;

 private:
  friend class Dataset;
  Grouped(Dataset rows, std::string_view keys) : rows_(std::move(rows)), keys_(keys) {}

  Dataset rows_;
  std::string keys_;
};

/// What `Dataset::over` returns: ordered series that await what runs along them.
class Series {
 public:
  /// Every row, sorted by key and then along its series. Among `columns`, a series function such as
  /// "lag(close)" runs along each series, and an aggregate gives the value of the whole series.
  Dataset select(std::string_view columns) const;

  /// Calls `function` for each series. The result is sorted by key, and has the keys and then the
  /// columns of `schema`, for which alone the function gives values.
  Dataset reduce(Schema schema, ReduceFunction function) const;

 private:
  friend class Dataset;
  Series(Dataset rows, std::string_view keys, std::string_view along)
      : rows_(std::move(rows)), keys_(keys), along_(along) {}

  Dataset rows_;
  std::string keys_;
  std::string along_;
};

/// The rows of `source`.
Dataset read(Context& context, const std::shared_ptr<Source>& source);

/// Runs the plan into `sink`. Collective: it returns on all ranks or throws one Error on all.
Summary write(const Dataset& dataset, Sink& sink);

/// Runs the plan, and gives every rank all its rows, which must fit in memory. Collective.
Batch collect(const Dataset& dataset);

/// The first `rows` rows, for a look before the job: it passes over bad rows, and uses up no pipe.
/// Collective.
Batch peek(const Dataset& dataset, std::uint64_t rows);

/// False if it reads a pipe that one job uses up.
bool can_run_again(const Dataset& dataset);

/// Where the first `rows` rows come from, such as "prices.csv:12". `dataset` only filters and
/// selects. Empty if its input has no lines, or cannot be read again. Collective.
std::vector<std::string> places_of(const Dataset& dataset, std::size_t rows);

/// The rows that `materialize` kept, and what it took to make them.
struct Materialized {
  Dataset rows;
  Summary summary;
};

/// Runs the plan and keeps its rows, in memory or in scratch files, so that several jobs can start
/// from them. Collective.
Materialized materialize(const Dataset& dataset);

}  // namespace quern
