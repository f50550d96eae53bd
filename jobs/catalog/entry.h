#pragma once

// The jobs that every front end offers: their texts, their options and the way to their plans.

#include <functional>
#include <string>
#include <vector>

#include "catalog/option.h"
#include "quern/dataset.h"

namespace quern::catalog {

/// Tells the user a line, which is marked.
using Note = std::function<void(const std::string& line)>;

/// A job that is ready to run. Its functions are collective.
struct Planned {
  Dataset result;
  /// If set, it gets the result, which is kept for it, once that is written.
  std::function<void(const Dataset& result)> afterwards = {};
  /// If set, `store` runs the plan into `target`, in place of the output.
  std::string target = {};
  std::function<Summary(const Dataset& result)> store = {};
  /// A likely cause, which is noted if the result has no rows. It is marked.
  std::string if_empty = {};
  /// If the result has a picture, this draws it to a file.
  std::function<void(const Dataset& result, const std::string& path)> draw = {};
};

/// The setters and `input` point into state that `plan` owns, so an entry serves for one job.
struct Entry {
  std::string name;  ///< one word or more, such as "generate prices"
  std::string summary;
  std::string details;  ///< marked
  std::vector<OptionGroup> groups = {};
  Input* input = nullptr;  ///< if it takes one
  /// Checks the options before it opens an input. The entry must outlive the result. Collective.
  std::function<Planned(Context& context, const Note& note)> plan = {};
};

/// Makes one. They are listed in the order of the help.
using EntryMaker = Entry (*)();
std::vector<EntryMaker> stock_jobs();
std::vector<EntryMaker> generators();

Entry yearly_entry();
Entry changes_entry();
Entry moving_entry();
Entry bars_entry();
Entry asof_entry();
Entry risk_entry();
Entry check_entry();
Entry adjust_entry();
Entry returns_entry();
Entry beta_entry();
Entry correlations_entry();
Entry portfolios_entry();
Entry realized_entry();
Entry spreads_entry();
/// The argument is as in StreamOptions.
Entry stream_entry(bool allows_any_bytes);
Entry import_entry();
Entry generate_prices_entry();
Entry generate_trades_entry();
Entry generate_quotes_entry();

}  // namespace quern::catalog
