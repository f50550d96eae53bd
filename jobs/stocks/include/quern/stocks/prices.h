#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "quern/clock.h"
#include "quern/dataset.h"
#include "quern/read.h"

namespace quern::stocks {

/// What a column means to a stock job, whatever its vendor calls it.
enum class Role : std::uint8_t {
  Symbol,
  Time,
  Open,
  High,
  Low,
  Close,
  AdjClose,
  Volume,
  Price,
  Bid,
  Ask,
  Return,
  Split,
  Dividend,
};

/// The name that `--role` and `Prices::rows` use, such as "adj_close".
std::string_view role_name(Role role);

/// Throws a usage Error if no role is called `name`, in any case.
Role role_named(std::string_view name);

/// For each role, a column's name or an expression over the input's columns.
using Roles = std::map<Role, std::string>;

/// What `Prices::closes` and `Prices::aggregate` do with rows of one symbol and time.
enum class Duplicates : std::uint8_t {
  Refuse,  ///< they are an error, unless they are trades
  First,
  Last,
  Keep,
};

/// How to read prices, and which of them to keep.
struct PriceOptions {
  ReadOptions read = {};
  /// Roles that are not given here are found by their columns' names.
  Roles roles = {};
  /// The symbols to keep. Default: all.
  std::vector<std::string> symbols = {};
  /// The first and the last day to keep, such as "2024-05-06". Default: no bound.
  std::string from = {};
  std::string to = {};
  /// Keeps the rows for which this is true. A name that is not a column's may be a role's.
  std::string where = {};
  /// Hears what plays each role that a job asked for. Called on all ranks, before the job runs.
  std::function<void(const Roles&)> on_roles = {};
  Duplicates duplicates = Duplicates::Refuse;
  /// Reads times that are all midnight as dates.
  bool midnight_is_date = true;
  /// For instants, the zone whose days and hours count. Default: the clock that the input wrote.
  std::string zone = {};
  /// A session, such as "18:00-17:00". One that runs past midnight is of the day on which it ends.
  std::string hours = {};
  /// Whether it is an error if the input lacks one of `symbols`.
  bool needs_all_symbols = true;
  /// Whether the time of day counts even where a symbol has one row a day.
  bool needs_time_of_day = false;
  /// A file of `date,open,close`, with a row for each stretch of trading. It stands in for `hours`.
  std::string calendar = {};
  /// Whether a bar's time is that of its end, and not of its start.
  bool is_stamped_at_end = false;
  /// Takes the symbol from the end of a file's path, as "{symbol}_*.csv" does.
  std::string symbol_from = {};
};

/// An input of prices, whose columns a job asks for by role.
class Prices {
 public:
  /// Collective. A mistake in `options` is a usage Error, thrown before any input is opened.
  Prices(Context& context, const std::vector<std::string>& inputs, PriceOptions options = {});
  /// The same for any input. Its rows, if it has any, must allow for more than one job.
  Prices(Context& context, Input input, PriceOptions options = {});

  /// The rows that pass the options' filters, in input order. The columns are `symbol` (text),
  /// `time`, then `values` as numbers under their roles' names.
  /// A row that lacks its time or one of these prices is left out, and the summary counts it.
  /// `more` adds columns that are computed from the input's own.
  Dataset rows(const std::vector<Role>& values, std::string_view more = {}) const;

  /// The same, but with the rows that lack a price; and if it `keeps_closed`, with those outside
  /// the calendar.
  Dataset all_rows(const std::vector<Role>& values, std::string_view more = {},
                   bool keeps_closed = false) const;

  /// `rows`, or only the first or last of a symbol and `time` if the options say so.
  Dataset once(const Dataset& rows) const;

  /// Adds `columns` to rows that `once` gave. They run along `time` within `keys`, which begin with
  /// `symbol`. A repeated bar stops the job, and is named by the column `shown`; default: `time`.
  Dataset follow(const Dataset& rows, std::string_view keys, std::string_view time,
                 std::string_view columns, std::string_view shown = {}) const;

  /// Groups what `rows` gave by symbol and by the column `period`, so that each bar counts once.
  Dataset aggregate(const Dataset& rows, std::string_view period, std::string_view columns) const;

  /// Each symbol's closes in the order of time, adjusted if the input has such and no close is
  /// given. The columns are `symbol`, `date` for dates or else `time`, `close`, and then `columns`,
  /// which run along each symbol's series, as "diff(close) as change" does.
  Dataset closes(std::string_view columns = {}) const;

  /// The same, where `columns` may also use the input's other columns, its other roles, and
  /// `raw_close`. Those come before them, as does "the day" beside times.
  Dataset closes_and_all(std::string_view columns) const;

  /// The role that `closes` takes.
  Role close_role() const;

  /// The rows that pass the filters and have a time, with all the input's own columns.
  Dataset input() const;

  /// Those columns.
  Schema columns() const { return read_.input.schema(); }

  /// What plays `role`, as an expression over those columns. Throws if nothing does.
  std::string expression(Role role) const;

  /// An expression for a moment within a row: its time, or just before that if it ends a bar.
  std::string moment() const;
  /// The same on the clock of `zone`, else as the input wrote it.
  std::string clock() const;
  /// An expression for the date of a row's session, else of its `day`.
  std::string date() const { return date(hours_); }
  /// The same by other `hours`, such as those of an input whose days these rows must share.
  std::string date(const std::string& hours) const;
  /// An expression whose date is a row's day: on the clock of `zone`, else as the input wrote it.
  std::string day() const;
  /// That clock, as an expression for the ZONE of `to_zone` and `bucket`.
  std::string zone() const;

  /// The calendar, else the hours, as the HOURS of `bucket`. Empty if the options have neither.
  const std::string& hours() const { return hours_; }
  /// Empty if there is none.
  const std::vector<Session>& calendar() const { return calendar_; }

  /// Whether the column that plays `role` begins with values such as "2%". Collective.
  bool is_in_percent(Role role) const;

  /// Whether the rows are trades or quotes, and no bars.
  bool holds_trades() const;

  /// Whether `role` is given, or a column is named like it.
  bool has(Role role) const;

  /// Date, Time, Timestamp or Instant; Null if the input shows no time.
  Type time_type() const;

  /// "date" for dates, else "time".
  std::string time_name() const;

  /// Throws an Error with the way out if the times are times of day.
  void expect_dates() const;

  const PriceOptions& options() const { return options_; }
  Context& context() const { return *context_; }

 private:
  /// The input, and what was found out in opening it.
  struct Reading {
    Dataset input;
    Roles roles;  ///< those that were given, and a time that took a look at the rows
    /// If the time is a moment, the column of dates beside it.
    std::string day = {};
    /// If the time is a date, a column that might hold the rest.
    std::string doubtful_time = {};
    bool has_repeated_stems = false;
  };

  static Reading open(Context& context, const Input& input, const PriceOptions& options);
  /// Tells `on_roles`, and gives the roles' expressions.
  Roles choose(const std::vector<Role>& values) const;
  Dataset filtered(const Roles& values) const;
  Dataset guarded(Dataset rows, const Roles& values) const;
  Dataset within_calendar(const Dataset& rows) const;
  Dataset closes_with(std::string_view more, std::string_view columns) const;
  /// Where `close` is the price.
  bool holds_trades(Role close) const;
  std::function<Error(const Batch&)> on_repeat() const;

  Context* context_;
  Input source_;
  PriceOptions options_;
  Reading read_;
  std::string hours_;
  std::vector<Session> calendar_;
};

}  // namespace quern::stocks
